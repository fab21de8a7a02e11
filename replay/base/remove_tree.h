/* Removing a folder that a program under test has filled. */
#ifndef RB_REPLAY_BASE_REMOVE_TREE_H
#define RB_REPLAY_BASE_REMOVE_TREE_H

/* Removes `path` and all under it, whatever their modes and depth, and though a dying process still
 * writes there. Follows no link, and enters no mount. A signal handler may call it. */
void rb_remove_tree(const char *path);

#endif
