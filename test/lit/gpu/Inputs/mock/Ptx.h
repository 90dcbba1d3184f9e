// An interpreter for the PTX that nform's kernels use. It stops at any other
// instruction, and at an access that is misaligned or outside all memory.
#ifndef NFORM_TEST_MOCK_PTX_H
#define NFORM_TEST_MOCK_PTX_H

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace ptx {

using Bits = uint64_t;
using Words = std::vector<std::string>;

/// The memory that may be accessed: the size of the block at each address.
inline std::map<Bits, size_t> blocks;

inline Bits allocate(size_t bytes) {
  void *block = aligned_alloc(256, bytes / 256 * 256 + 256);
  memset(block, 0xFF, bytes);
  blocks[reinterpret_cast<Bits>(block)] = bytes;
  return reinterpret_cast<Bits>(block);
}

inline bool isMapped(Bits address, size_t bytes) {
  auto next = blocks.upper_bound(address);
  return next != blocks.begin() &&
         (--next, address + bytes <= next->first + next->second);
}

inline Words split(std::string text, const std::string &separators) {
  for (char &c : text)
    c = separators.find(c) == std::string::npos ? c : ' ';
  Words words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;)
    words.push_back(word);
  return words;
}

/// A type such as `s32`.
struct Type {
  explicit Type(const std::string &name)
      : kind(name[0]), width(name == "pred" ? 1 : atoi(name.c_str() + 1)) {}

  Bits cut(Bits bits) const { return bits << (64 - width) >> (64 - width); }
  Bits extend(Bits bits) const {
    return kind == 's' ? int64_t(bits << (64 - width)) >> (64 - width)
                       : cut(bits);
  }

  char kind;
  int width;
};

struct Instruction {
  bool has(const char *modifier) const {
    return std::find(name.begin(), name.end(), modifier) != name.end();
  }

  /// The opcode and its modifiers.
  Words name;
  /// Slots: each register, constant and address has one.
  std::vector<size_t> operands;
  size_t guard = 0;
  bool isNegated = false;
};

template <typename Float, typename Raw>
Bits computeFloat(const Instruction &in, Bits x, Bits y, Bits z) {
  volatile Float a = std::bit_cast<Float>(Raw(x)),
                 b = std::bit_cast<Float>(Raw(y));
  Float c = std::bit_cast<Float>(Raw(z)), result;
  const std::string &op = in.name[0];
  if (op == "setp") {
    const std::string &test = in.name[1];
    if (a != a || b != b)
      return test == "nan" || test.back() == 'u';
    std::string order = test.substr(0, 2);
    return test == "num" ||
           (a < b && (order == "lt" || order == "le" || order == "ne")) ||
           (a > b && (order == "gt" || order == "ge" || order == "ne")) ||
           (a == b && (order == "eq" || order == "le" || order == "ge"));
  }
  fesetround(in.has("rm") ? FE_DOWNWARD : FE_TONEAREST);
  if (op == "add" || op == "sub")
    result = op == "add" ? a + b : a - b;
  else if (op == "mul" || op == "div")
    result = op == "mul" ? a * b : a / b;
  else if (op == "fma")
    result = std::fma(a, b, c);
  else if (op == "neg" || op == "abs")
    result = op == "neg" ? -a : std::abs(a);
  else if (op == "sqrt" || op == "ex2")
    result = op == "sqrt" ? std::sqrt(a) : std::exp2(a);
  else if (op == "rcp")
    result = 1 / a;
  else if (op == "cvt" && in.has("sat"))
    result = a > 0 ? std::min<Float>(Float(a), 1) : 0;
  else if (op == "max" && !in.has("NaN"))
    result = std::fmax(a, b);
  else if (op == "max")
    result = a > b || a != a || (a == b && std::signbit(b)) ? a : b;
  else
    throw std::runtime_error("unknown instruction " + op);
  volatile Float rounded = result;
  fesetround(FE_TONEAREST);
  return std::bit_cast<Raw>(Float(rounded));
}

inline Bits computeInteger(const Instruction &in, Type type, Bits x, Bits y,
                           Bits z) {
  const std::string &op = in.name[0];
  auto exact = [&](Bits bits) -> __int128 {
    return type.kind == 's' ? __int128(int64_t(type.extend(bits)))
                            : type.cut(bits);
  };
  __int128 a = exact(x), b = exact(y);
  if (op == "setp") {
    const std::string &test = in.name[1];
    return a == b ? test == "eq" || test == "le" || test == "ge"
                  : test == "ne" || test[0] == (a < b ? 'l' : 'g');
  }
  if (op == "mul" || op == "mad") {
    auto product = static_cast<unsigned __int128>(a) * b;
    return Bits(in.has("hi") ? product >> type.width : product) + z;
  }
  int shift = std::min<uint32_t>(y, 64);
  static const Words ops = {"add", "sub", "and", "or",  "xor", "not", "neg",
                            "min", "max", "shl", "shr", "div", "rem", "bfe"};
  const __int128 results[] = {a + b,
                              a - b,
                              a & b,
                              a | b,
                              a ^ b,
                              ~a,
                              -a,
                              std::min(a, b),
                              std::max(a, b),
                              a << shift,
                              a >> shift,
                              b ? a / b : 0,
                              b ? a % b : 0,
                              (a >> shift) & ((__int128(1) << (z & 63)) - 1)};
  auto known = std::find(ops.begin(), ops.end(), op);
  if (known == ops.end() || (op == "bfe" && type.kind == 's'))
    throw std::runtime_error("unknown instruction " + op);
  return results[known - ops.begin()];
}

/// Each digit of `choice` picks a byte, or its sign.
inline Bits permuteBytes(Bits bytes, Bits choice) {
  Bits result = 0;
  for (int i = 0; i < 4; ++i, choice >>= 4) {
    int8_t byte = bytes >> 8 * (choice & 7);
    result |= Bits(uint8_t(choice & 8 ? byte >> 7 : byte)) << 8 * i;
  }
  return result;
}

class Kernel {
public:
  /// Reads from the line after `.entry` to the closing brace.
  explicit Kernel(std::istream &text) {
    for (const char *name : {"1", "%tid.x", "%tid.y", "%tid.z", "%ctaid.x",
                             "%ctaid.y", "%ctaid.z"})
      slot(name);
    for (std::string line; getline(text, line) && line != "}";)
      readLine(line.substr(0, line.find("//")));
  }

  void launch(const unsigned *grid, const unsigned *block, void **arguments) {
    if (!required.empty() &&
        !std::equal(required.begin(), required.end(), block))
      throw std::runtime_error(
          "the block is not the one that the kernel requires");
    for (Bits parameter : parameters)
      memcpy(reinterpret_cast<void *>(parameter), *arguments++,
             blocks[parameter]);
    for (Bits number = 0; number < Bits(grid[0]) * grid[1] * grid[2];
         ++number) {
      for (Bits array : shared)
        memset(reinterpret_cast<void *>(array), 0xFF, blocks[array]);
      std::vector<Thread> threads(block[0] * block[1] * block[2], {initial});
      for (size_t id = 0; id < threads.size(); ++id) {
        setIndex(&threads[id].slots[1], id, block);
        setIndex(&threads[id].slots[4], number, grid);
      }
      size_t waiting = 0;
      do {
        waiting =
            std::count_if(threads.rbegin(), threads.rend(),
                          [&](Thread &thread) { return runToBarrier(thread); });
      } while (waiting == threads.size());
      if (waiting)
        throw std::runtime_error("some threads missed a barrier");
    }
  }

private:
  struct Thread {
    std::vector<Bits> slots;
    size_t next = 0;
  };

  static void setIndex(Bits *index, Bits number, const unsigned *sizes) {
    for (int axis = 0; axis < 3; number /= sizes[axis++])
      index[axis] = number % sizes[axis];
  }

  size_t slot(const std::string &name) {
    auto [entry, isNew] = slots.try_emplace(name, initial.size());
    bool isFloat = name.starts_with("0f") || name.starts_with("0d");
    if (isNew)
      initial.push_back(
          strtoull(name.c_str() + 2 * isFloat, nullptr, isFloat ? 16 : 0));
    return entry->second;
  }

  void readLine(const std::string &line) {
    Words words = split(line, "\t,;{}[]+");
    if (words.empty() || words[0] == ")" || words[0] == ".reg" ||
        words[0] == ".minnctapersm" || words[0] == ".pragma")
      return;
    if (words[0] == ".reqntid") {
      for (int axis = 1; axis <= 3; ++axis)
        required.push_back(stoi(words[axis]));
    } else if (words[0] == ".param") {
      parameters.push_back(allocate(Type(words[1].substr(1)).width / 8));
      initial[slot(words.back())] = parameters.back();
    } else if (words[0] == ".shared") {
      shared.push_back(allocate(Type(words[3].substr(1)).width / 8 *
                                (words.size() > 5 ? stoi(words[5]) : 1)));
      initial[slot(words[4])] = shared.back();
    } else if (words[0].back() == ':') {
      initial[slot(words[0].substr(0, words[0].size() - 1))] = code.size();
    } else {
      Instruction &in = code.emplace_back();
      if (words[0][0] == '@') {
        in.isNegated = words[0][1] == '!';
        in.guard = slot(words[0].substr(1 + in.isNegated));
        words.erase(words.begin());
      }
      in.name = split(words[0], ".");
      // Each address gets an offset.
      if (line.find('[') != std::string::npos &&
          line.find('+') == std::string::npos)
        words.insert(in.name[0] == "st" ? words.begin() + 2 : words.end(), "0");
      for (size_t i = 1; i < words.size(); ++i)
        in.operands.push_back(slot(words[i]));
    }
  }

  static void access(const Instruction &in, std::vector<Bits> &slots) {
    Type type(in.name.back());
    bool loads = in.name[0] == "ld";
    size_t lanes = in.operands.size() - 2, bytes = type.width / 8;
    const size_t *place = &in.operands[loads ? lanes : 0];
    Bits address = slots[place[0]] + slots[place[1]];
    if (address % (lanes * bytes) || !isMapped(address, lanes * bytes))
      throw std::runtime_error("an access is misaligned or out of bounds");
    for (size_t lane = 0; lane < lanes; ++lane) {
      Bits &value = slots[in.operands[loads ? lane : lane + 2]];
      void *memory = reinterpret_cast<void *>(address + lane * bytes);
      memcpy(loads ? &value : memory, loads ? memory : &value, bytes);
      value = loads ? type.extend(value) : value;
    }
  }

  /// Returns false if the thread ends first.
  bool runToBarrier(Thread &thread) const {
    while (true) {
      const Instruction &in = code.at(thread.next++);
      const std::string &op = in.name[0];
      auto operand = [&](size_t i) {
        return i < in.operands.size() ? thread.slots[in.operands[i]] : 0;
      };
      if ((thread.slots[in.guard] & 1) == in.isNegated)
        continue;
      if (op == "ret" || op == "bar")
        return op == "bar";
      if (op == "bra") {
        thread.next = operand(0);
        continue;
      }
      if (op == "ld" || op == "st") {
        access(in, thread.slots);
        continue;
      }
      Type type(in.name.back());
      Bits x = operand(1), y = operand(2), z = operand(3);
      Bits &result = thread.slots[in.operands[0]];
      if ((op == "mov" && in.operands.size() == 2) || op == "cvta")
        result = x;
      else if (op == "selp")
        result = z & 1 ? x : y;
      else if (type.kind == 'f')
        result = type.width == 32 ? computeFloat<float, uint32_t>(in, x, y, z)
                                  : computeFloat<double, Bits>(in, x, y, z);
      else if (op == "cvt" && in.name.size() == 3)
        result = Type(in.name[1]).extend(type.extend(x));
      else if (op == "prmt" && in.name.size() == 2)
        result = permuteBytes(uint32_t(x) | y << 32, z);
      else if (Bits mask = ((Bits(1) << operand(4)) - 1) << z % 64; op == "bfi")
        result = (x << z & mask) | (y & ~mask);
      else
        result = computeInteger(in, type, x, y, z);
    }
  }

  std::map<std::string, size_t> slots;
  std::vector<Bits> initial, parameters, shared;
  std::vector<unsigned> required;
  std::vector<Instruction> code;
};

} // namespace ptx

#endif // NFORM_TEST_MOCK_PTX_H
