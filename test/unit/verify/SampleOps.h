#ifndef NFORM_TEST_UNIT_VERIFY_SAMPLEOPS_H
#define NFORM_TEST_UNIT_VERIFY_SAMPLEOPS_H

#include "nform/LLVM.h"

#include "llvm/ADT/StringExtras.h"

namespace nform {

// NOLINTBEGIN(performance-inefficient-string-concatenation): test text.
/// One op for each name that has semantics, at several types and flags.
inline std::vector<std::string> sampleOps() {
  std::vector<std::string> lines;
  auto add = [&](StringRef names, StringRef rest) {
    for (StringRef name : llvm::split(names, ' '))
      lines.push_back((name + " " + rest).str());
  };
  for (std::string t : {"i1", "i8", "i32", "i65", "index"}) {
    std::string two = formatv("%{0}a, %{0}b ", t), type = ": " + t;
    add("arith.addi arith.subi arith.muli arith.andi arith.ori arith.xori "
        "arith.shli arith.shrsi arith.shrui arith.divsi arith.divui "
        "arith.ceildivsi arith.ceildivui arith.floordivsi arith.remsi "
        "arith.remui arith.maxsi arith.maxui arith.minsi arith.minui "
        "arith.mulsi_extended arith.mului_extended",
        two + type);
    for (const char *flag : {"overflow<nsw>", "overflow<nuw>"})
      add("arith.addi arith.subi arith.muli arith.shli", two + flag + type);
    add("arith.divsi arith.divui arith.shrsi arith.shrui",
        two + "exact" + type);
    add("arith.addui_extended", two + type + ", i1");
    add("arith.select", "%i1c, " + two + type);
    add("math.absi math.ctlz math.cttz math.ctpop", "%" + t + "a" + type);
  }
  add("math.ipowi", "%i8a, %i8b : i8");
  add("math.ipowi", "%i1a, %i1b : i1");
  for (StringRef p :
       llvm::split("eq ne slt sle sgt sge ult ule ugt uge", ' ')) {
    add("arith.cmpi", p.str() + ", %i8a, %i8b : i8");
    add("index.cmp", p.str() + "(%indexa, %indexb)");
  }
  for (StringRef p : llvm::split(
           "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true",
           ' '))
    add("arith.cmpf", p.str() + ", %f32a, %f32b : f32");
  add("index.add index.sub index.mul index.and index.or index.xor index.shl "
      "index.shrs index.shru index.divs index.divu index.ceildivs "
      "index.ceildivu index.floordivs index.rems index.remu index.maxs "
      "index.maxu index.mins index.minu",
      "%indexa, %indexb");
  for (const char *rest :
       {"%i8a : i8 to index", "%indexa : index to i8", "%i65a : i65 to index"})
    add("arith.index_cast arith.index_castui index.casts index.castu", rest);
  add("arith.extsi arith.extui", "%i8a : i8 to i32");
  for (std::string flag : {"", "overflow<nsw>", "overflow<nuw>"})
    add("arith.trunci", "%i32a " + flag + " : i32 to i8");
  for (std::string t : {"f16", "tf32", "bf16", "f32", "f64"}) {
    std::string one = "%" + t + "a ", two = one + ", %" + t + "b ",
                type = ": " + t;
    add("arith.addf arith.subf arith.mulf arith.divf arith.remf arith.maximumf "
        "arith.minimumf arith.maxnumf arith.minnumf math.copysign math.powf "
        "math.atan2",
        two + type);
    add("arith.negf math.absf math.sqrt math.rsqrt math.ceil math.floor "
        "math.round math.roundeven math.trunc math.isnan math.isinf "
        "math.isfinite math.isnormal",
        one + type);
    add("math.fma", two + ", %" + t + "c" + type);
    add("math.fpowi", one + ", %i8a" + type + ", i8");
    for (std::string i : {"i1", "i8", "i32", "i64"}) {
      add("arith.fptosi arith.fptoui", one + type + " to " + i);
      add("arith.sitofp arith.uitofp", "%" + i + "a : " + i + " to " + t);
    }
    if (t == "f64")
      continue;
    add("arith.extf", one + type + " to f64");
    for (std::string mode :
         {"", "downward", "upward", "toward_zero", "to_nearest_away"})
      add("arith.truncf", "%f64a " + mode + " : f64 to " + t);
  }
  add("arith.addf arith.mulf", "%f80a, %f80b : f80");
  add("arith.extf", "%f64a : f64 to f80");
  add("arith.divf arith.maxnumf", "%f16a, %f16b fastmath<nnan> : f16");
  add("arith.mulf", "%f16a, %f16b fastmath<ninf> : f16");
  add("math.clampf", "%f16a to [%f16b, %f16c] : f16");
  add("arith.bitcast", "%f32a : f32 to i32");
  add("arith.bitcast", "%i32a : i32 to f32");
  add("arith.bitcast", "%f16a : f16 to bf16");
  add("math.acos math.acosh math.asin math.asinh math.atan math.atanh "
      "math.cbrt math.cos math.cosh math.erf math.erfc math.exp math.exp2 "
      "math.expm1 math.log math.log10 math.log1p math.log2 math.sin math.sinh "
      "math.tan math.tanh math.sincos",
      "%f32a : f32");
  add("arith.constant", "1.5 : f32");
  add("index.constant", "3");
  add("index.bool.constant", "true");
  add("index.sizeof", "");
  add("ub.poison llvm.mlir.poison", ": i8");
  return lines;
}

/// The same for the scalar ops of the LLVM dialect.
inline std::vector<std::string> sampleLlvmOps() {
  std::vector<std::string> lines;
  auto add = [&](StringRef names, StringRef rest) {
    for (StringRef name : llvm::split(names, ' '))
      lines.push_back(("llvm." + name + " " + rest).str());
  };
  auto intrinsic = [&](StringRef names, StringRef rest) {
    for (StringRef name : llvm::split(names, ' '))
      lines.push_back(("\"llvm.intr." + name + "\"" + rest).str());
  };
  add("add sub mul and or xor shl ashr lshr sdiv udiv srem urem",
      "%i8a, %i8b : i8");
  for (std::string flag : {"overflow<nsw>", "overflow<nuw>"}) {
    add("add sub mul shl", "%i8a, %i8b " + flag + " : i8");
    add("trunc", "%i32a " + flag + " : i32 to i8");
  }
  add("icmp", "\"ult\" %i8a, %i8b : i8");
  add("fcmp", "\"ole\" %f16a, %f16b : f16");
  add("select", "%i1a, %i8a, %i8b : i1, i8");
  add("sext zext", "%i8a : i8 to i32");
  add("sitofp uitofp", "%i8a : i8 to f16");
  add("fptosi fptoui", "%f16a : f16 to i8");
  add("fpext", "%f16a : f16 to f32");
  add("fptrunc", "%f32a : f32 to f16");
  add("bitcast", "%i32a : i32 to f32");
  add("fadd fsub fmul fdiv frem", "%f16a, %f16b : f16");
  add("fneg", "%f16a : f16");
  add("mlir.constant", "(3 : i8) : i8");
  intrinsic("smax smin umax umin", "(%i8a, %i8b) : (i8, i8) -> i8");
  intrinsic("ctpop", "(%i8a) : (i8) -> i8");
  for (std::string flag : {"true", "false"}) {
    intrinsic("ctlz cttz",
              "(%i8a) <{is_zero_poison = " + flag + "}> : (i8) -> i8");
    intrinsic("abs",
              "(%i8a) <{is_int_min_poison = " + flag + "}> : (i8) -> i8");
  }
  intrinsic("acos asin atan ceil cos cosh exp exp2 fabs floor log log10 log2 "
            "nearbyint rint round roundeven sin sinh sqrt tan tanh trunc",
            "(%f32a) : (f32) -> f32");
  intrinsic("atan2 copysign maximum maxnum minimum minnum pow",
            "(%f32a, %f32b) : (f32, f32) -> f32");
  intrinsic("fma", "(%f16a, %f16b, %f16c) : (f16, f16, f16) -> f16");
  intrinsic("powi", "(%f32a, %i32a) : (f32, i32) -> f32");
  return lines;
}
// NOLINTEND(performance-inefficient-string-concatenation)

/// A function around `body`, with the arguments `%i8a`, `%i8b`, `%i8c` and so
/// on that it names.
inline std::string functionAround(const std::string &body) {
  std::vector<std::string> arguments;
  for (StringRef type :
       llvm::split("i1 i8 i32 i64 i65 index tf32 f16 bf16 f32 f64 f80", ' '))
    for (char suffix : {'a', 'b', 'c'})
      if (std::string name = formatv("%{0}{1}", type, suffix);
          StringRef(body).contains(name))
        arguments.push_back(formatv("{0}: {1}", name, type));
  return "func.func @f(" + llvm::join(arguments, ", ") + ") {\n" + body +
         "\nreturn\n}";
}

} // namespace nform

#endif // NFORM_TEST_UNIT_VERIFY_SAMPLEOPS_H
