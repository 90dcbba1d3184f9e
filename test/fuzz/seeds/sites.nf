form a { allow arith.*, scf.for forbid memref.store(_, ...) inside 2 loop outside * holding loop }
form b extends a { require a at arith.addi, irreducible use r, inherited implies a summary "b" }
trusted rule r: arith.addi(x, y) => vector.transpose{permutation = array<i64: 0>}(x: vector<2xi8>)
contract pass p { use r }
