#ifndef TICKETS_H
#define TICKETS_H

/* A number that no other caller gets. */
int take_ticket(void);

#endif
