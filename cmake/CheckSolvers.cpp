// Usage: CheckSolvers ISL_VERSION Z3_VERSION
// Fails unless the solvers are those releases, and have the fixes that proofs
// need.

#include <isl/set.h>
#include <isl/version.h>
#include <z3.h>

#include <cstdio>
#include <string>

/// Before 0.27, `coalesce` added 6 to this set.
static bool coalesceKeepsPoints() {
  isl_ctx *ctx = isl_ctx_alloc();
  isl_set *set = isl_set_read_from_str(
      ctx, "{ [a] : 0 <= a <= 2 or (0 <= a <= 6 and a mod 4 <= 1) }");
  isl_set *six = isl_set_read_from_str(ctx, "{ [6] }");
  return isl_set_is_disjoint(isl_set_coalesce(set), six) == isl_bool_true;
}

/// Older circuits dropped a sticky bit, and took this sum for a tie.
static bool fmaRoundsOnce() {
  Z3_context ctx = Z3_mk_context(Z3_mk_config());
  std::string answer = Z3_eval_smtlib2_string(ctx, R"(
    (define-fun f ((b (_ BitVec 32))) Float32 ((_ to_fp 8 24) b))
    (declare-const x Float32) (declare-const y Float32) (declare-const z Float32)
    (assert (and (= x (f #xBEFFFFFF)) (= y (f #x80F00000)) (= z (f #x002604C9))))
    (assert (= (fp.fma RNE x y z) (f #x009E04C9)))
    (check-sat-using (then fpa2bv simplify bit-blast sat)))");
  return answer == "sat\n";
}

int main(int, char **arguments) {
  std::string isl = isl_version(), z3 = Z3_get_full_version();
  const char *problem =
      isl.find(std::string("isl-") + arguments[1] + "-") != 0
          ? "isl is not the pinned release"
      : z3.find(std::string(arguments[2]) + ".") == std::string::npos
          ? "Z3 is not the pinned release"
      : !coalesceKeepsPoints() ? "isl's coalesce adds points"
      : !fmaRoundsOnce()       ? "Z3 misrounds fma"
                               : nullptr;
  if (problem)
    std::printf("%s: found %s and %s\n", problem, isl.c_str(), z3.c_str());
  return problem != nullptr;
}
