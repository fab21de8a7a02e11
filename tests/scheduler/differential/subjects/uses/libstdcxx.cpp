/* Uses of libstdc++. */
#include "pairs.hpp"

#include <algorithm>
#include <deque>
#include <fstream>
#include <functional>
#include <iomanip>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <unordered_map>

struct Operands {
    int number = 0;
    std::string brief = "brief", prose = "a text that is too long to be kept in the object";
    std::wstring wide = L"wide";
    std::ostringstream output;
    std::istringstream input{"12 words and more words"};
    std::ofstream file{"/dev/null"};
    std::vector<int> vector{3, 1, 2};
    std::vector<bool> bits{true, false, true, false};
    std::deque<int> deque{1, 2, 3};
    std::list<int> list{1, 2, 3};
    std::map<int, int> map{{1, 1}, {2, 2}, {3, 3}};
    std::unordered_map<int, int> table{{1, 1}, {2, 2}, {3, 3}};
    std::shared_ptr<int> shared = std::make_shared<int>(1);
    std::weak_ptr<int> weak = shared;
    std::unique_ptr<int> unique = std::make_unique<int>(1);
    std::function<int()> function = [calls = 0]() mutable { return ++calls; };
    std::optional<std::string> optional = "some";
    std::exception_ptr failure = std::make_exception_ptr(1);
    std::locale locale;
};

static const std::vector<Operand> operands = {
    OPERAND(number), OPERAND(brief),    OPERAND(prose),    OPERAND(wide),    OPERAND(output),
    OPERAND(input),  OPERAND(file),     OPERAND(vector),   OPERAND(bits),    OPERAND(deque),
    OPERAND(list),   OPERAND(map),      OPERAND(table),    OPERAND(shared),  OPERAND(weak),
    OPERAND(unique), OPERAND(function), OPERAND(optional), OPERAND(failure), OPERAND(locale),

};

static const std::vector<Use> uses = {
    /* Strings. A short one keeps its letters within itself. */
    USE(it.brief += 'x'),
    USE(it.brief.append("tail")),
    USE(it.brief.find("ef")),
    USE(it.brief.compare(it.prose)),
    USE(it.brief.assign(3, 'y')),
    USE(it.brief.swap(it.prose)),
    USE(it.brief.resize(40)),
    USE(std::stoi("1" + it.brief)),
    USE(it.prose += it.brief),
    USE(it.prose.insert(2, "in")),
    USE(it.prose.erase(1, 2)),
    USE(it.prose.replace(0, 1, "long")),
    USE(it.prose.substr(1)),
    USE(it.prose.rfind('q')),
    USE(it.prose.find_first_of("xyz")),
    USE(it.prose.reserve(200)),
    USE(it.prose.shrink_to_fit()),
    USE(it.prose[1] = 'z'),
    USE(it.prose == it.brief),
    USE(it.prose = std::to_string(123456789)),
    USE(std::string(it.prose)),
    USE(std::hash<std::string>()(it.prose)),
    USE(strlen(it.prose.c_str())),
    USE(std::sort(it.prose.begin(), it.prose.end())),
    USE(it.wide += L"more"),
    USE(it.wide.find(L'd')),

    /* Streams. Their error state is left out: only prebuilt code touches it. */
    USE(it.output << 42),
    USE(it.output << 2.5),
    USE(it.output << it.prose),
    USE(it.output << "literal" << std::endl),
    USE(it.output << std::hex << std::setw(8) << 255),
    USE(it.output.put('c')),
    USE(it.output.write("bytes", 5)),
    USE(it.output.str()),
    USE(it.output.str("anew")),
    USE(it.output.tellp()),
    USE(it.output.precision(3)),
    USE(it.output.flags()),
    USE(it.input >> it.number),
    USE(it.input >> it.brief),
    USE(std::getline(it.input, it.prose)),
    USE(it.input.get()),
    USE(it.input.peek()),
    USE(it.input.ignore(2)),
    USE(it.input.read((char *)&it.number, 2)),
    USE(it.input.seekg(1)),
    USE(it.input.width(4)),
    USE(it.file << it.number),
    USE(it.file << it.prose),
    USE(it.file.flush()),
    USE(it.file.is_open()),

    /* Containers */
    USE(it.vector.push_back(it.number)),
    USE(it.vector.pop_back()),
    USE(it.vector.insert(it.vector.begin(), 2, 7)),
    USE(it.vector.erase(it.vector.begin())),
    USE(it.vector.resize(64)),
    USE(it.vector.size()),
    USE(it.vector[1]++),
    USE(std::vector<int>(it.vector)),
    USE(std::reverse(it.vector.begin(), it.vector.end())),
    USE(std::fill(it.vector.begin(), it.vector.end(), 0)),
    USE(std::copy_n(it.vector.begin(), 1, &it.number)),
    USE(it.bits[3] = true),
    USE(it.bits.flip()),
    USE(it.deque.push_front(1)),
    USE(it.deque.pop_back()),
    USE(it.number = it.deque[1]),
    USE(it.list.push_back(4)),
    USE(it.list.pop_front()),
    USE(it.list.reverse()),
    USE(it.list.splice(it.list.begin(), it.list, std::prev(it.list.end()))),
    USE(it.number = it.list.back()),
    USE(std::count(it.list.begin(), it.list.end(), 2)),
    USE(it.map[9] = 1),
    USE(it.map[1]++),
    USE(it.map.erase(2)),
    USE(it.map.count(3)),
    USE(it.number = it.map.rbegin()->second),
    USE(it.number = std::next(it.map.begin())->second),
    USE(it.table[9] = 1),
    USE(it.table.erase(2)),
    USE(it.table.count(3)),
    USE(it.table.rehash(64)),

    /* Owners */
    USE(it.shared = std::make_shared<int>(2)),
    USE(it.shared.reset()),
    USE(it.shared.use_count()),
    USE(std::shared_ptr<int>(it.shared)),
    USE(it.shared && ++*it.shared),
    USE(it.weak = it.shared),
    USE(it.weak.lock()),
    USE(it.weak.expired()),
    USE(it.unique = std::make_unique<int>(2)),
    USE(it.unique.reset()),
    USE(it.unique && ++*it.unique),
    USE(it.function = [copy = it.prose] { return int(copy.size()); }),
    USE(it.function = [] { return 2; }),
    USE(it.function()),
    USE(std::function<int()>(it.function)),
    USE(it.optional = it.prose),
    USE(it.optional.reset()),
    USE(it.optional.value_or("none")),
    USE(it.failure = std::make_exception_ptr(std::runtime_error(it.prose))),
    USE(std::exception_ptr(it.failure)),
    USE(it.locale = std::locale::classic()),
    USE(it.locale.name()),
};

int main(int argc, char **argv) {
    return run_pairs({operands, uses, [] { return std::make_shared<Operands>(); }}, argc, argv);
}
