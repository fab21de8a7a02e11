#include "replay/session/reply.h"

#include <criterion/criterion.h>
#include <string.h>

Test(reply, one_whose_counts_or_text_overrun_it_is_invalid) {
    struct {
        struct rb_finding_reply finding;
        struct rb_party party;
    } body = {.finding.party_count = 1};
    struct rb_reply reply = {RB_REPLY_FINDING, sizeof body, &body};
    cr_assert(rb_reply_is_valid(&reply));
    body.finding.party_count = 2;
    cr_assert_not(rb_reply_is_valid(&reply));
    body.finding.party_count = 1;
    body.party.frame_count = RB_MAX_FRAMES + 1;
    cr_assert_not(rb_reply_is_valid(&reply));
    body.party.frame_count = 0;
    memset(body.party.role, 'x', sizeof body.party.role);
    cr_assert_not(rb_reply_is_valid(&reply));
    cr_assert_not(rb_reply_header_is_valid(&(struct rb_header){RB_REPLY_FINDING, 8}));
    cr_assert_not(rb_reply_header_is_valid(&(struct rb_header){RB_REPLY_ASSUMPTION + 1, 8}));
}
