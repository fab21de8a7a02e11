/* A small residual network as plain loops, which share no code with the runtime or oneDNN:
 *
 *   stem   = convolution(image)
 *   block  = relu(batch_norm(convolution(stem)) + stem)
 *   scores = fully_connected(average of each channel of concat(block, stem))
 *
 * Both convolutions are 3x3, with a padding of 1. All values are in plain order. */
#ifndef SCENARIOS_SUPPORT_RESIDUAL_H
#define SCENARIOS_SUPPORT_RESIDUAL_H

/* Eight channels make one block of nChw8c, which is half of an AVX-512 vector. */
enum { COLORS = 3, CHANNELS = 8, SIDE = 4, CLASSES = 4, IMAGE_VALUES = COLORS * SIDE * SIDE };

struct rb_residual {
    float stem[CHANNELS * COLORS * 3 * 3];
    float branch[CHANNELS * CHANNELS * 3 * 3];
    float scale[CHANNELS], shift[CHANNELS], mean[CHANNELS], variance[CHANNELS];
    float classifier[CLASSES * 2 * CHANNELS];
};

/* Draws parameters with which a float holds every step exactly, for images of rb_draw_values. */
void rb_residual_draw(struct rb_residual *model);

void rb_residual_scores(const struct rb_residual *model, const float image[IMAGE_VALUES],
                        float scores[CLASSES]);

#endif
