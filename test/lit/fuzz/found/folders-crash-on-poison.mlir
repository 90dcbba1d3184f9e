// RUN: nform fuzz --form folded --replay %s
func.func @carry(%x: i16) -> i16 {
  %bad = ub.poison : i16
  %sum, %overflow = arith.addui_extended %bad, %x : i16, i1
  return %sum : i16
}
func.func @elements() -> (tensor<1xi16>, vector<2xi16>) {
  %bad = ub.poison : i16
  %ones = arith.constant dense<1> : vector<2xi16>
  %t = tensor.from_elements %bad : tensor<1xi16>
  %v = vector.insert %bad, %ones[0] : i16 into vector<2xi16>
  return %t, %v : tensor<1xi16>, vector<2xi16>
}
