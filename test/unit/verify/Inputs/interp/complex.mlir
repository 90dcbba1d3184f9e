func.func @parts() -> (f32, f32, f32) attributes {expect = "2.0, 0.0, 0.0"} {
  %two = arith.constant 2.0 : f32
  %zero = arith.constant 0.0 : f32
  %z = complex.create %two, %zero : complex<f32>
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  %angle = complex.angle %z : complex<f32>
  return %re, %im, %angle : f32, f32, f32
}

func.func @library() attributes {expect = "unclear: depends on the library"} {
  %one = arith.constant 1.0 : f32
  %z = complex.create %one, %one : complex<f32>
  %exp = complex.exp %z : complex<f32>
  %log = complex.log %exp : complex<f32>
  %re = complex.re %log : complex<f32>
  return
}
