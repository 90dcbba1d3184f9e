// NaNs, zeros and fast-math flags.

// Moves keep the bits of a NaN, and arithmetic does not.
func.func @sign(%x: f32, %y: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %minus = arith.constant -0.0 : f32
  %n = arith.negf %x : f32
  %r = math.copysign %y, %n : f32
  return %r : f32
}
func.func @sign_subtracted(%x: f32, %y: f32) -> f32 attributes {wrong = @sign} {
  %one = arith.constant 1.0 : f32
  %minus = arith.constant -0.0 : f32
  %n = arith.subf %minus, %x : f32
  %r = math.copysign %y, %n : f32
  return %r : f32
}
func.func @sign_negated(%x: f32, %y: f32) -> f32 attributes {same = @sign_subtracted} {
  %one = arith.constant 1.0 : f32
  %minus = arith.constant -0.0 : f32
  %n = arith.negf %x : f32
  %r = math.copysign %y, %n : f32
  return %r : f32
}
func.func @sign_scaled(%x: f32, %y: f32) -> f32 attributes {wrong = @sign} {
  %one = arith.constant 1.0 : f32
  %minus = arith.constant -0.0 : f32
  %m = arith.negf %x : f32
  %n = arith.mulf %m, %one : f32
  %r = math.copysign %y, %n : f32
  return %r : f32
}
func.func @sign_unscaled(%x: f32, %y: f32) -> f32 attributes {same = @sign_scaled} {
  %one = arith.constant 1.0 : f32
  %minus = arith.constant -0.0 : f32
  %n = arith.negf %x : f32
  %r = math.copysign %y, %n : f32
  return %r : f32
}

// A result keeps them too.
func.func @moved(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %minus = arith.constant -0.0 : f32
  return %x : f32
}
func.func @moved_scaled(%x: f32) -> f32 attributes {wrong = @moved} {
  %one = arith.constant 1.0 : f32
  %minus = arith.constant -0.0 : f32
  %r = arith.mulf %x, %one : f32
  return %r : f32
}
func.func @moved_unscaled(%x: f32) -> f32 attributes {same = @moved_scaled} {
  %one = arith.constant 1.0 : f32
  %minus = arith.constant -0.0 : f32
  return %x : f32
}
func.func @moved_twice(%x: f32) -> f32 attributes {same = @moved} {
  %one = arith.constant 1.0 : f32
  %minus = arith.constant -0.0 : f32
  %n = arith.negf %x : f32
  %r = arith.negf %n : f32
  return %r : f32
}
func.func @moved_maximum(%x: f32) -> f32 attributes {wrong = @moved} {
  %one = arith.constant 1.0 : f32
  %minus = arith.constant -0.0 : f32
  %r = arith.maximumf %x, %x : f32
  return %r : f32
}

// All uses of a sum see one NaN.
func.func @payload(%x: f32, %y: f32) -> (i32, i32) {
  %s = arith.addf %x, %y : f32
  %t = arith.addf %x, %y : f32
  %p = arith.bitcast %s : f32 to i32
  %q = arith.bitcast %s : f32 to i32
  return %p, %q : i32, i32
}
func.func @payload_swapped(%x: f32, %y: f32) -> (i32, i32) attributes {same = @payload} {
  %s = arith.addf %y, %x : f32
  %t = arith.addf %y, %x : f32
  %p = arith.bitcast %s : f32 to i32
  %q = arith.bitcast %s : f32 to i32
  return %p, %q : i32, i32
}
func.func @payload_both_ways(%x: f32, %y: f32) -> (i32, i32) attributes {wrong = @payload} {
  %s = arith.addf %x, %y : f32
  %t = arith.addf %y, %x : f32
  %p = arith.bitcast %s : f32 to i32
  %q = arith.bitcast %t : f32 to i32
  return %p, %q : i32, i32
}

// All uses of a maximum see one zero.
func.func @zero(%x: f32, %y: f32) -> (f32, f32) {
  %s = arith.maxnumf %x, %y : f32
  %t = arith.maxnumf %x, %y : f32
  return %s, %s : f32, f32
}
func.func @zero_swapped(%x: f32, %y: f32) -> (f32, f32) attributes {same = @zero} {
  %s = arith.maxnumf %y, %x : f32
  %t = arith.maxnumf %y, %x : f32
  return %s, %s : f32, f32
}
func.func @zero_repeated(%x: f32, %y: f32) -> (f32, f32) attributes {same = @zero} {
  %s = arith.maxnumf %x, %y : f32
  %t = arith.maxnumf %x, %y : f32
  return %s, %t : f32, f32
}
func.func @zero_both_ways(%x: f32, %y: f32) -> (f32, f32) attributes {wrong = @zero} {
  %s = arith.maxnumf %x, %y : f32
  %t = arith.maxnumf %y, %x : f32
  return %s, %t : f32, f32
}

// The same holds under nsz.
func.func @either(%x: f32) -> (f32, f32) {
  %zero = arith.constant 0.0 : f32
  %s = arith.addf %x, %zero fastmath<nsz> : f32
  return %s, %s : f32, f32
}
func.func @either_folded(%x: f32) -> (f32, f32) attributes {same = @either} {
  %zero = arith.constant 0.0 : f32
  %s = arith.addf %x, %zero fastmath<nsz> : f32
  return %x, %x : f32, f32
}
func.func @either_half_folded(%x: f32) -> (f32, f32) attributes {wrong = @either} {
  %zero = arith.constant 0.0 : f32
  %s = arith.addf %x, %zero fastmath<nsz> : f32
  %e = arith.addf %x, %zero : f32
  return %x, %e : f32, f32
}

// A flag on an op whose result is dropped grants nothing.
func.func @liberty(%x: f32, %y: f32) -> f32 {
  %fast = arith.divf %x, %y fastmath<arcp> : f32
  %exact = arith.divf %x, %y : f32
  %same = arith.cmpf oeq, %fast, %fast : f32
  %r = arith.select %same, %exact, %exact : f32
  return %r : f32
}
func.func @liberty_exact(%x: f32, %y: f32) -> f32 attributes {same = @liberty} {
  %fast = arith.divf %x, %y fastmath<arcp> : f32
  %exact = arith.divf %x, %y : f32
  %same = arith.cmpf oeq, %fast, %fast : f32
  return %exact : f32
}
func.func @liberty_fast(%x: f32, %y: f32) -> f32 attributes {wrong = @liberty} {
  %fast = arith.divf %x, %y fastmath<arcp> : f32
  %exact = arith.divf %x, %y : f32
  %same = arith.cmpf oeq, %fast, %fast : f32
  return %fast : f32
}

// The neutral element of a reduction is not poison under its flags.
func.func @lanes(%v: vector<4xf32>, %w: vector<4xf32>) -> f32 {
  %r = vector.reduction <minimumf>, %v fastmath<ninf> : vector<4xf32> into f32
  return %r : f32
}
func.func @lanes_other(%v: vector<4xf32>, %w: vector<4xf32>) -> f32 attributes {wrong = @lanes} {
  %r = vector.reduction <minimumf>, %w fastmath<ninf> : vector<4xf32> into f32
  return %r : f32
}
func.func @lanes_again(%v: vector<4xf32>, %w: vector<4xf32>) -> f32 attributes {same = @lanes} {
  %r = vector.reduction <minimumf>, %v fastmath<ninf> : vector<4xf32> into f32
  return %r : f32
}
