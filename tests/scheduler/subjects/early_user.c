/* Uses early_worker.c. With an argument, it touches what the job does before the job is over. */
void post(void (*function)(void));
void finish(void);

int count;

static void add(void) {
    count++;
}

int main(int argc, char **argv) {
    (void)argv;
    add();
    post(add);
    if (argc > 1)
        add();
    finish();
    return count < 2;
}
