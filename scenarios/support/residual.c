#include "scenarios/support/residual.h"

#include "scenarios/support/support.h"

enum { PIXELS = SIDE * SIDE };

/* Powers of two keep batch normalization's division exact. */
static float deviation_of(int channel) {
    return channel % 2 ? 2 : 1;
}

void rb_residual_draw(struct rb_residual *model) {
    rb_draw_values(model->stem, RT_COUNT(model->stem), 1);
    rb_draw_values(model->branch, RT_COUNT(model->branch), 2);
    rb_draw_values(model->scale, CHANNELS, 3);
    rb_draw_values(model->shift, CHANNELS, 4);
    rb_draw_values(model->mean, CHANNELS, 5);
    rb_draw_values(model->classifier, RT_COUNT(model->classifier), 6);
    for (int channel = 0; channel < CHANNELS; channel++)
        model->variance[channel] = deviation_of(channel) * deviation_of(channel);
}

/* One value of a convolution's output. */
static float convolve(const float *image, int channels, const float *weights, int output,
                      int pixel) {
    const float *weight = &weights[output * channels * 3 * 3];
    float sum = 0;
    for (int channel = 0; channel < channels; channel++)
        for (int tap = 0; tap < 3 * 3; tap++, weight++) {
            int y = pixel / SIDE + tap / 3 - 1;
            int x = pixel % SIDE + tap % 3 - 1;
            if (y >= 0 && y < SIDE && x >= 0 && x < SIDE)
                sum += *weight * image[channel * PIXELS + y * SIDE + x];
        }
    return sum;
}

void rb_residual_scores(const struct rb_residual *model, const float image[IMAGE_VALUES],
                        float scores[CLASSES]) {
    float stem[CHANNELS * PIXELS];
    for (int i = 0; i < CHANNELS * PIXELS; i++)
        stem[i] = convolve(image, COLORS, model->stem, i / PIXELS, i % PIXELS);

    float averages[2 * CHANNELS] = {0};
    for (int i = 0; i < CHANNELS * PIXELS; i++) {
        int channel = i / PIXELS;
        float x = convolve(stem, CHANNELS, model->branch, channel, i % PIXELS);
        x = (x - model->mean[channel]) / deviation_of(channel);
        x = x * model->scale[channel] + model->shift[channel] + stem[i];
        averages[channel] += (x > 0 ? x : 0) / PIXELS;
        averages[CHANNELS + channel] += stem[i] / PIXELS;
    }

    for (int score = 0; score < CLASSES; score++) {
        scores[score] = 0;
        for (int i = 0; i < 2 * CHANNELS; i++)
            scores[score] += model->classifier[score * 2 * CHANNELS + i] * averages[i];
    }
}
