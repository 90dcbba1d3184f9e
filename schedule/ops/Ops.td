// The `transform.nform` ops. docs/schedules.md describes them for users, and
// contracts/nform.nf holds their contracts.

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/IR/TransformTypes.td"
include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// Handles and params have one type each, so no op needs to spell its types.
defvar Handle = Transform_AnyOpType;
def IntegerParam : Type<
    CPred<"$_self == ::mlir::transform::ParamType::get($_self.getContext(), "
          "::mlir::IntegerType::get($_self.getContext(), 64))">,
    "!transform.param<i64>">,
  BuildableType<"$_builder.getType<::mlir::transform::ParamType>("
                "$_builder.getI64Type())">;

class NformOp<string mnemonic, list<Trait> traits = []>
    : Op<Transform_Dialect, "nform." # mnemonic,
         !listconcat([DeclareOpInterfaceMethods<TransformOpInterface>], traits)> {
  let cppNamespace = "::nform::ops";
}

// An op that consumes no handle: they all follow their ops through its edit.
class ForwardingOp<string mnemonic, string format,
                   string payloadEffect = "modifiesPayload", list<Trait> traits = []>
    : NformOp<mnemonic, traits # [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  // What stands for the types of the results, if the op has any.
  string resultTypes = "\"nullptr\"";
  let assemblyFormat = format # " attr-dict `` custom<Signature>(" # resultTypes # ")";
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      ::mlir::transform::onlyReadsHandle((*this)->getOpOperands(), effects);
      ::mlir::transform::producesHandle((*this)->getOpResults(), effects);
      ::mlir::transform::}] # payloadEffect # [{(effects);
    }
  }];
}

def LoopsOp : ForwardingOp<"loops",
    "$scope oilist(`function` $function | `nest` $nest | `at` $positions)",
    "onlyReadsPayload"> {
  let summary = "Gives a handle to each of some loops, counted in source order";
  let arguments = (ins Handle:$scope,
                       OptionalAttr<FlatSymbolRefAttr>:$function,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>>:$nest,
                       OptionalAttr<I64ArrayAttr>:$positions);
  let results = (outs Variadic<Handle>:$loops);
  let resultTypes = "type($loops)";
  let hasVerifier = 1;
}

def NormalizeOp : ForwardingOp<"normalize", [{
    $target `to` $form
    oilist(`in_nest` $in_nest | `in_function` $in_function | `if_possible` $if_possible)
  }]> {
  let summary = "Rewrites code to a form, or fails with the obstruction";
  let arguments = (ins Handle:$target, StrAttr:$form, UnitAttr:$in_nest,
                       UnitAttr:$in_function, UnitAttr:$if_possible);
  let builders = [OpBuilder<(ins "::mlir::Value":$target, "const FormClause &":$clause), [{
    build($_builder, $_state, target, clause.form, clause.extent == Extent::Nest,
          clause.extent == Extent::Function, clause.preferred);
  }]>];
  let extraClassDeclaration = [{
    FormClause getClause();
  }];
}

def CheckOp : ForwardingOp<"check", "$target `is` $form", "onlyReadsPayload"> {
  let summary = "Fails unless code is in a form";
  let arguments = (ins Handle:$target, StrAttr:$form);
}

def InterchangeOp : ForwardingOp<"interchange", "$first `,` $second"> {
  let summary = "Exchanges two loops of a nest";
  let arguments = (ins Handle:$first, Handle:$second);
}

def TileOp : ForwardingOp<"tile", [{
    $targets `sizes` custom<DynamicIndexList>($sizes, $static_sizes)
    oilist(`policy` $policy | `into_forall` $into_forall)
  }], "modifiesPayload", [AttrSizedOperandSegments]> {
  let summary = "Tiles consecutive loops, or one linalg op";
  let arguments = (ins Variadic<Handle>:$targets, Variadic<IntegerParam>:$sizes,
                       DenseI64ArrayAttr:$static_sizes,
                       OptionalAttr<StrAttr>:$policy, UnitAttr:$into_forall);
  let results = (outs Variadic<Handle>:$tile_loops);
  let resultTypes = "type($tile_loops)";
  let hasVerifier = 1;
}

def SkewOp : ForwardingOp<"skew",
    "$inner `along` $outer `by` custom<Amount>($factor, $static_factor)"> {
  let summary = "Adds a multiple of an outer loop's variable to an inner one's";
  let arguments = (ins Handle:$inner, Handle:$outer,
                       Optional<IntegerParam>:$factor, I64Attr:$static_factor);
}

def ReverseOp : ForwardingOp<"reverse", "$loop"> {
  let summary = "Runs a loop backwards";
  let arguments = (ins Handle:$loop);
}

def FuseOp : ForwardingOp<"fuse", "$first `,` $second (`shift` $shift^)?"> {
  let summary = "Merges two loops of one block";
  let arguments = (ins Handle:$first, Handle:$second,
                       OptionalAttr<I64Attr>:$shift);
}

def DistributeOp : ForwardingOp<"distribute", "$loop"> {
  let summary = "Splits a loop into one for each group of statements";
  let arguments = (ins Handle:$loop);
  let results = (outs Optional<Handle>:$parts);
  let resultTypes = "type($parts)";
}

def UnrollOp : ForwardingOp<"unroll",
    "$loop (`by` custom<Amount>($factor, $static_factor)^)?"> {
  let summary = "Unrolls a loop by a factor, or else fully";
  let arguments = (ins Handle:$loop, Optional<IntegerParam>:$factor,
                       OptionalAttr<I64Attr>:$static_factor);
}

def UnrollAndJamOp : ForwardingOp<"unroll_and_jam",
    "$loop `by` custom<Amount>($factor, $static_factor)"> {
  let summary = "Unrolls a loop, and merges the copies of the loops in it";
  let arguments = (ins Handle:$loop, Optional<IntegerParam>:$factor,
                       I64Attr:$static_factor);
}

def ParallelizeOp : ForwardingOp<"parallelize",
    "$loop (`into_forall` $into_forall^)?"> {
  let summary = "Makes a loop parallel";
  let arguments = (ins Handle:$loop, UnitAttr:$into_forall);
}

def MicrokernelOp : ForwardingOp<"microkernel",
    "$target `with` $kernel (`like` $reference^)?"> {
  let summary = "Replaces code by a call to a kernel that is proved to do the same";
  let arguments = (ins Handle:$target, FlatSymbolRefAttr:$kernel,
                       OptionalAttr<FlatSymbolRefAttr>:$reference);
  let results = (outs Optional<Handle>:$calls);
  let resultTypes = "type($calls)";
}

include "schedule/gpu/GpuOps.td"

// An op on all the loop nests of functions. Each of `amounts` is a keyword and
// a number or a param, in this order.
class NestsOp<string mnemonic, list<string> amounts> : ForwardingOp<mnemonic,
    !foldl("$target", amounts, format, name,
           format # " `" # name # "` custom<Amount>($" # name # ", $static_" # name # ")"),
    "modifiesPayload", !if(!empty(amounts), []<Trait>, [AttrSizedOperandSegments])> {
  let arguments = !foldl((ins Handle:$target), amounts, all, name,
      !con(all, !dag(ins, [Optional<IntegerParam>], [name]),
           !dag(ins, [I64Attr], ["static_" # name])));
}

def ExposeNestsOp : NestsOp<"expose_nests", []> {
  let summary = "Puts copies, parallel loops and carried scalars in plain loop nests";
}

def UntileOp : NestsOp<"untile", []> {
  let summary = "Joins the loops over tiles to the loops within them";
}

def PackContractionsOp : NestsOp<"pack_contractions",
    ["vector_bits", "rows", "vectors", "depth", "panel_kb", "threads"]> {
  let summary = "Gives products and convolutions register tiles and packed panels";
}

def FuseRowsOp : NestsOp<"fuse_rows", ["rows", "threads"]> {
  let summary = "Takes a few rows at a time through consecutive nests";
}

def SplitReductionsOp : NestsOp<"split_reductions", ["terms", "threads"]> {
  let summary = "Cuts reductions to one element into parts for the threads";
}

def RescheduleOp : NestsOp<"reschedule", ["tile", "jam", "threads"]> {
  let summary = "Schedules nests with isl, and tiles, parallelizes and vectorizes them";
}

def MoveScalesOp : ForwardingOp<"move_scales", "$target (`if_possible` $if_possible^)?"> {
  let summary = "Scales the results of products in place of their factors";
  let arguments = (ins Handle:$target, UnitAttr:$if_possible);
}

def MakeOnlineOp : ForwardingOp<"make_online",
    "$target `block` custom<Amount>($block, $static_block) (`if_possible` $if_possible^)?"> {
  let summary = "Computes a maximum and the sums that depend on it in one pass";
  let arguments = (ins Handle:$target, Optional<IntegerParam>:$block,
                       I64Attr:$static_block, UnitAttr:$if_possible);
}

def RequireOp : ForwardingOp<"require", "$condition", "onlyReadsPayload"> {
  let summary = "Constrains the parameters of the schedule";
  let arguments = (ins StrAttr:$condition);
}

def StepOp : NformOp<"step", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
                              MatchOpInterface]> {
  let summary = "Runs the one op that it holds under nform's control";
  let description = [{
    `nform apply` wraps each step in this op to insert its enablers and observe
    it. Under any interpreter, a `foreach` or `foreach_match` in it follows the
    ops that it has yet to visit through the edits of its body.
  }];
  let arguments = (ins Variadic<Transform_AnyHandleOrParamType>:$inputs);
  let results = (outs Variadic<Transform_AnyHandleOrParamType>:$outputs);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat =
      "$inputs `:` functional-type(operands, results) attr-dict-with-keyword $body";
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// Puts a step in the place of `op`, and `op` into it.
    static void wrap(::mlir::Operation *op);
  }];
}
