// The `transform.nform.gpu` ops. docs/gpu.md describes them for users, and
// contracts/gpu.nf holds their contracts. ops/Ops.td includes this file.

class GpuOp<string mnemonic, string format, list<Trait> traits = []>
    : ForwardingOp<"gpu." # mnemonic, "$target" # format, "modifiesPayload", traits>;

defvar threadList = " `threads` custom<DynamicIndexList>($threads, $static_threads)";

class BlockOp<string mnemonic> : GpuOp<mnemonic, threadList> {
  let arguments = (ins Handle:$target, Variadic<IntegerParam>:$threads,
                       ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<1>]>:$static_threads);
}

def MapContractionsOp : GpuOp<"map_contractions",
    !strconcat(" `tile` custom<DynamicIndexList>($sizes, $static_sizes)", threadList),
    [AttrSizedOperandSegments]> {
  let summary = "Makes a tiled kernel of each matmul or convolution";
  let arguments = (ins Handle:$target, Variadic<IntegerParam>:$sizes,
                       Variadic<IntegerParam>:$threads,
                       ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<3>]>:$static_sizes,
                       ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>:$static_threads);
}

def MapRowsOp : BlockOp<"map_rows"> {
  let summary = "Makes one kernel of a reduction of rows and the ops around it";
}

def MapElementwiseOp : BlockOp<"map_elementwise"> {
  let summary = "Makes a kernel with vector accesses of each elementwise op";
}

def MapLoopsOp : BlockOp<"map_loops"> {
  let summary = "Puts the outermost parallel loops on blocks and threads";
}

def MapForallsOp : GpuOp<"map_foralls", ""> {
  let summary = "Makes a launch of each scf.forall that has a GPU mapping";
  let arguments = (ins Handle:$target);
}
