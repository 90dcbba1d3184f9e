// No folder of upstream's decides a result.
// DEFINE: %{run} = nform run %s --repeat 0 --function

// RUN: %{run} cancel --arg 0=3 --arg 1=1e20 | grep -x 'result0: f32 = 0'
func.func @cancel(%small: f32, %large: f32) -> f32 {
  %a = complex.create %small, %small : complex<f32>
  %b = complex.create %large, %large : complex<f32>
  %less = complex.sub %a, %b : complex<f32>
  %back = complex.add %less, %b : complex<f32>
  %r = complex.im %back : complex<f32>
  return %r : f32
}

// RUN: %{run} choose --arg 0=4294967297 | grep -x 'result0: i8 = 0'
// RUN: %{run} choose --arg 0=1 | grep -x 'result0: i8 = 1'
func.func @choose(%key: index) -> i8 {
  %r = scf.index_switch %key -> i8
  case 1 {
    %one = arith.constant 1 : i8
    scf.yield %one : i8
  }
  default {
    %zero = arith.constant 0 : i8
    scf.yield %zero : i8
  }
  return %r : i8
}
