/* Two threads, each with a connection to one database file, add one to a count. With -DFAULTY the
 * read and the write are separate transactions, so an update can be lost. */
#include <assert.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stddef.h>

static sqlite3 *open_database(void) {
    sqlite3 *database;
    assert(sqlite3_open("counts.db", &database) == SQLITE_OK);
    /* Longer than any stall. */
    sqlite3_busy_timeout(database, 60000);
    return database;
}

static void execute(sqlite3 *database, const char *sql) {
    assert(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK);
}

static int read_count(sqlite3 *database) {
    sqlite3_stmt *query;
    assert(sqlite3_prepare_v2(database, "SELECT n FROM counts", -1, &query, NULL) == SQLITE_OK);
    assert(sqlite3_step(query) == SQLITE_ROW);
    int count = sqlite3_column_int(query, 0);
    sqlite3_finalize(query);
    return count;
}

static void *add_one(void *unused) {
    char update[64];
    sqlite3 *database = open_database();
#ifndef FAULTY
    execute(database, "BEGIN IMMEDIATE");
#endif
    sqlite3_snprintf(sizeof update, update, "UPDATE counts SET n = %d", read_count(database) + 1);
    execute(database, update);
#ifndef FAULTY
    execute(database, "COMMIT");
#endif
    assert(sqlite3_close(database) == SQLITE_OK);
    return unused;
}

int main(void) {
    sqlite3 *database = open_database();
    /* This fails on an earlier schedule's file. */
    execute(database, "CREATE TABLE counts AS SELECT 0 AS n");
    pthread_t other;
    pthread_create(&other, NULL, add_one, NULL);
    add_one(NULL);
    pthread_join(other, NULL);
    assert(read_count(database) == 2);
    assert(sqlite3_close(database) == SQLITE_OK);
}
