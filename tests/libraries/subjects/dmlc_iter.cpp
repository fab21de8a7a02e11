// Two passes over MXNet's prefetching iterator. With -DFAULTY a cell is read after it is recycled.
#include <dmlc/threadediter.h>

#include <cassert>

int main() {
    constexpr int items = 4;
    int next = 0;
    dmlc::ThreadedIter<int> iterator(2);
    iterator.Init(
        [&](int **cell) {
            if (next == items)
                return false;
            if (!*cell)
                *cell = new int;
            **cell = next++;
            return true;
        },
        [&] { next = 0; });
    for (int pass = 0; pass < 2; pass++) {
        int expected = 0;
        for (int *cell; iterator.Next(&cell); expected++) {
#ifdef FAULTY
            const int *kept = cell;
            iterator.Recycle(&cell);
            assert(*kept == expected);
#else
            assert(*cell == expected);
            iterator.Recycle(&cell);
#endif
        }
        assert(expected == items);
        iterator.BeforeFirst();
    }
}
