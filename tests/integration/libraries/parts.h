#ifndef PARTS_H
#define PARTS_H

/* Each counts its calls without a lock, in a library of its kind. */
void static_count(void);
void shared_count(void);
void plugin_count(void);

#endif
