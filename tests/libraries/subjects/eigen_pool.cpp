// Tasks in Eigen's ThreadPool fill a table, and some spawn others. With -DFAULTY a task reports to
// the barrier before it has written its result.
#define EIGEN_USE_THREADS
#include <eigen3/unsupported/Eigen/CXX11/ThreadPool>

#include <cassert>
#include <vector>

int main() {
    constexpr int tasks = 4;
    std::vector<int> squares(tasks);
    Eigen::Barrier done(tasks);
    auto square = [&](int i) {
#ifdef FAULTY
        done.Notify();
        squares[i] = i * i;
#else
        squares[i] = i * i;
        done.Notify();
#endif
    };
    Eigen::ThreadPool pool(2);
    for (int i = 0; i < tasks; i += 2)
        pool.Schedule([&, i] {
            pool.Schedule([&, i] { square(i + 1); });
            square(i);
        });
    done.Wait();
    for (int i = 0; i < tasks; i++)
        assert(squares[i] == i * i);
}
