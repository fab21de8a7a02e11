/* A pass for clang that runs just before ThreadSanitizer's, and hooks what that one leaves out:
 * wide, masked and scattered accesses, weak compare-and-swap, atomic updates that have no hook, and
 * atomics in inline assembly. scheduler/intercept/hooks/instructions.c has the other end. It also
 * gives x += y quicker hooks, which are with those of the other plain accesses. */
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using namespace llvm;

namespace {

/* Adds calls of hooks before one instruction. Every argument is a 64-bit integer. */
class Hooks : public IRBuilder<> {
public:
    explicit Hooks(Instruction *before) : IRBuilder<>(before), module(*before->getModule()) {}

    Value *call(StringRef name, ArrayRef<Value *> arguments) {
        SmallVector<Value *> words;
        for (Value *argument : arguments)
            words.push_back(word(argument));
        auto *type =
            FunctionType::get(getInt32Ty(), SmallVector<Type *>(words.size(), getInt64Ty()), false);
        CallInst *hook =
            CreateCall(module.getOrInsertFunction(("__tsan_" + name).str(), type), words);
        hook->setDoesNotThrow();
        return hook;
    }

    void range(Value *address, Value *size, bool writes) {
        call(writes ? "write_range" : "read_range", {address, size});
    }

    Value *word(Value *value) {
        return value->getType()->isPointerTy() ? CreatePtrToInt(value, getInt64Ty())
                                               : CreateZExtOrTrunc(value, getInt64Ty());
    }

    uint64_t size_of(Type *type) const {
        return module.getDataLayout().getTypeStoreSize(type);
    }

private:
    Module &module;
};

/* ThreadSanitizer leaves other address spaces alone, and to x86 this one is the same memory. It
 * would see through a cast that did not go by way of an integer. */
void hide(Instruction &access) {
#if LLVM_VERSION_MAJOR < 15
    Type *elsewhere = PointerType::get(getLoadStoreType(&access), 1);
#else
    Type *elsewhere = PointerType::get(access.getContext(), 1);
#endif
    Hooks hooks(&access);
    access.setOperand(
        isa<StoreInst>(access),
        hooks.CreateIntToPtr(hooks.word(getLoadStorePointerOperand(&access)), elsewhere));
}

/* ---- Vectors ---- */

unsigned lanes_of(Type *type) {
    auto *vector = dyn_cast<FixedVectorType>(type);
    return vector ? vector->getNumElements() : 0;
}

/* A bit for each lane, from a mask of booleans, of signs, or of bits. */
Value *bits_of(Hooks &hooks, Value *mask, unsigned lanes) {
    if (auto *type = dyn_cast<FixedVectorType>(mask->getType())) {
        auto *integers = VectorType::getInteger(type);
        mask = hooks.CreateICmpSLT(hooks.CreateBitCast(mask, integers),
                                   Constant::getNullValue(integers));
        mask = hooks.CreateBitCast(mask, hooks.getIntNTy(type->getNumElements()));
    }
    return hooks.CreateAnd(hooks.word(mask), maskTrailingOnes<uint64_t>(lanes));
}

/* A constant, or a variable that only its function can reach. */
bool is_private(Value *address) {
    Value *object = getUnderlyingObject(address);
    auto *global = dyn_cast<GlobalVariable>(object);
    auto *local = dyn_cast<AllocaInst>(object);
    return (global && global->isConstant()) || (local && isAllocaPromotable(local));
}

void hook_plain_access(Instruction &access) {
    Value *address = getLoadStorePointerOperand(&access);
    Hooks hooks(&access);
    uint64_t size = hooks.size_of(getLoadStoreType(&access));
    bool has_hook = isPowerOf2_64(size) && size <= 16;
    if (!has_hook && !access.isAtomic() && getLoadStoreAddressSpace(&access) == 0 &&
        !is_private(address))
        hooks.range(address, hooks.getInt64(size), isa<StoreInst>(access));
}

/* The operands of an intrinsic that accesses memory by lanes. */
struct Lanes {
    Value *address = nullptr; /* a pointer, or a vector of them */
    Value *indexes = nullptr;
    Value *mask = nullptr;
    Type *data = nullptr;
};

Lanes operands_of(CallInst &call, StringRef name) {
    auto at = [&](unsigned index) { return call.getArgOperand(index); };
    auto has = [&](StringRef part) { return name.contains(part); };
    if (has("llvm.masked.")) {
        bool writes = call.getType()->isVoidTy();
        Value *mask = *find_if(reverse(call.args()), [](Value *argument) {
            return argument->getType()->isIntOrIntVectorTy(1);
        });
        return {at(writes), nullptr, mask, writes ? at(0)->getType() : call.getType()};
    }
    if (!has("llvm.x86.") || has("pf."))
        return {};
    if (has(".maskload."))
        return {at(0), nullptr, at(1), call.getType()};
    if (has(".maskstore."))
        return {at(0), nullptr, at(1), at(2)->getType()};
    if (has(".maskmov.dqu"))
        return {at(2), nullptr, at(1), at(0)->getType()};
    if (has(".gather"))
        return {at(1), at(2), at(3), call.getType()};
    if (has(".scatter"))
        return {at(0), at(2), at(1), at(3)->getType()};
    if (has(".mem.")) {
        /* It narrows each lane, to the size that the letter before says. */
        unsigned bits = 8 << StringRef("bwd").find(name[name.find(".mem.") - 1]);
        return {at(0), nullptr, at(2),
                FixedVectorType::get(Type::getIntNTy(call.getContext(), bits),
                                     lanes_of(at(1)->getType()))};
    }
    return {};
}

void hook_each_lane(Hooks &hooks, CallInst &call, const Lanes &operands, unsigned lanes,
                    Value *bits) {
    for (unsigned lane = 0; lane < lanes; lane++) {
        Value *address = operands.address;
        if (operands.indexes) {
            Value *index = hooks.CreateSExt(hooks.CreateExtractElement(operands.indexes, lane),
                                            hooks.getInt64Ty());
            address = hooks.CreateAdd(hooks.word(address),
                                      hooks.CreateMul(index, hooks.word(call.getArgOperand(4))));
        } else {
            address = hooks.CreateExtractElement(address, lane);
        }
        Value *is_used = hooks.CreateAnd(hooks.CreateLShr(bits, lane), 1);
        hooks.range(
            address,
            hooks.CreateMul(is_used, hooks.getInt64(hooks.size_of(operands.data->getScalarType()))),
            call.getType()->isVoidTy());
    }
}

void hook_intrinsic(IntrinsicInst &call) {
    StringRef name = call.getCalledFunction()->getName();
    Hooks hooks(&call);
    if (name.contains(".ldu.dq"))
        hooks.range(call.getArgOperand(0), hooks.getInt64(hooks.size_of(call.getType())), false);
    Lanes operands = operands_of(call, name);
    unsigned lanes = operands.data ? lanes_of(operands.data) : 0;
    if (operands.indexes)
        lanes = std::min(lanes, lanes_of(operands.indexes->getType()));
    if (lanes == 0 || lanes > 64)
        return;
    Value *bits = bits_of(hooks, operands.mask, lanes);
    Value *lane_size = hooks.getInt64(hooks.size_of(operands.data->getScalarType()));
    bool writes = call.getType()->isVoidTy();
    if (operands.indexes || operands.address->getType()->isVectorTy())
        hook_each_lane(hooks, call, operands, lanes, bits);
    else if (name.contains("expandload") || name.contains("compressstore"))
        hooks.range(operands.address,
                    hooks.CreateMul(hooks.CreateUnaryIntrinsic(Intrinsic::ctpop, bits), lane_size),
                    writes);
    else
        hooks.call("rb_lanes", {operands.address, lane_size, bits, hooks.getInt64(writes)});
}

/* ---- Atomics ---- */

void hook_update(Instruction &update, Value *address, uint64_t size, AtomicOrdering order) {
    Hooks hooks(&update);
    hooks.call("rb_update_begin", {address, hooks.getInt64(size)});
    hooks.SetInsertPoint(update.getNextNode());
    hooks.SetCurrentDebugLocation(update.getDebugLoc());
    hooks.call("rb_update_end",
               {address, hooks.getInt64(size), hooks.getInt64(static_cast<uint64_t>(toCABI(order))),
                hooks.getInt64(isa<CallInst>(update))});
}

bool has_own_hook(const AtomicRMWInst &update) {
    return is_contained(ArrayRef<AtomicRMWInst::BinOp>{AtomicRMWInst::Xchg, AtomicRMWInst::Add,
                                                       AtomicRMWInst::Sub, AtomicRMWInst::And,
                                                       AtomicRMWInst::Or, AtomicRMWInst::Xor,
                                                       AtomicRMWInst::Nand},
                        update.getOperation());
}

/* If the schedule says that it fails, it is only a load. */
void let_fail(AtomicCmpXchgInst &swap) {
    Hooks hooks(&swap);
    Instruction *fails = nullptr, *tries = nullptr;
    SplitBlockAndInsertIfThenElse(hooks.CreateIsNotNull(hooks.call("rb_weak_swap_fails", {})),
                                  &swap, &fails, &tries);
    Instruction *attempt = Hooks(tries).Insert(swap.clone());
    attempt->setDebugLoc(swap.getDebugLoc());

    hooks.SetInsertPoint(fails);
    LoadInst *seen = hooks.CreateAlignedLoad(swap.getCompareOperand()->getType(),
                                             swap.getPointerOperand(), swap.getAlign());
    seen->setAtomic(swap.getFailureOrdering(), swap.getSyncScopeID());
    seen->setDebugLoc(swap.getDebugLoc());
    Value *failure = hooks.CreateInsertValue(Constant::getNullValue(swap.getType()), seen, 0);

    hooks.SetInsertPoint(&swap);
    PHINode *result = hooks.CreatePHI(swap.getType(), 2);
    result->addIncoming(failure, fails->getParent());
    result->addIncoming(attempt, tries->getParent());
    swap.replaceAllUsesWith(result);
    swap.eraseFromParent();
}

/* ---- Inline assembly ---- */

InlineAsm *assembly_of(Instruction &instruction) {
    auto *call = dyn_cast<CallInst>(&instruction);
    return call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
}

struct Operand {
    Value *value = nullptr;
    Type *memory = nullptr; /* what it points to, if the constraint is one of memory */
    bool is_output = false;
};

/* By the number that the text gives it. An output in a register stands for the input tied to it. */
SmallVector<Operand> operands_of(CallInst &call, const InlineAsm &assembly) {
    InlineAsm::ConstraintInfoVector constraints = assembly.ParseConstraints();
    SmallVector<Operand> operands;
    unsigned next = 0;
    for (const InlineAsm::ConstraintInfo &constraint : constraints) {
        Operand &operand = operands.emplace_back();
        operand.is_output = constraint.Type == InlineAsm::isOutput;
        if (!constraint.hasArg())
            continue;
        operand.memory =
            constraint.isIndirect ? call.getAttributes().getParamElementType(next) : nullptr;
        operand.value = call.getArgOperand(next++);
    }
    for (size_t i = 0; i < constraints.size(); i++)
        if (constraints[i].hasMatchingInput())
            operands[i].value = operands[constraints[i].MatchingInput].value;
    return operands;
}

struct Target {
    Value *address = nullptr;
    uint64_t size = 0;
    bool is_output = false;
};

/* The memory that one instruction names, as "$1", "${1:k}" or "($1)". */
Target target_of(StringRef text, ArrayRef<Operand> operands, Hooks &hooks) {
    Target target;
    uint64_t register_size = 0;
    for (size_t at = text.find('$'); at != StringRef::npos; at = text.find('$', at + 1)) {
        unsigned number = 0;
        StringRef rest = text.substr(at + 1).ltrim('{');
        if (rest.empty() || text.substr(0, at).rtrim('$').size() != at ||
            rest.consumeInteger(10, number) || number >= operands.size() || !operands[number].value)
            continue;
        const Operand &operand = operands[number];
        StringRef before = text.substr(0, at);
        if (operand.memory)
            return {operand.value, hooks.size_of(operand.memory), operand.is_output};
        if (before.consume_back("(") && !isAlnum(before.back()) &&
            operand.value->getType()->isPointerTy())
            target.address = operand.value;
        else
            register_size = hooks.size_of(operand.value->getType());
    }
    /* Without a register to go by, the mnemonic's suffix has the size. */
    size_t suffix = StringRef("bwlq").find(text.take_until(isSpace).back());
    target.size = register_size ? register_size : suffix != StringRef::npos ? 1U << suffix : 1;
    return target;
}

/* The one locked instruction or exchange of a statement, or "" if it has none or several. */
std::string atomic_instruction(const InlineAsm &assembly) {
    std::string text = StringRef(assembly.getAsmString()).lower();
    std::replace(text.begin(), text.end(), ';', '\n');
    SmallVector<StringRef> found;
    bool is_locked = false;
    for (StringRef line : split(text, '\n')) {
        line = line.trim();
        is_locked |= line.consume_front("lock");
        line = line.trim();
        if (!line.empty() && (std::exchange(is_locked, false) || line.take_front(4) == "xchg"))
            found.push_back(line);
    }
    return found.size() == 1 ? found[0].str() : "";
}

/* Returns whether it is an atomic. */
bool hook_assembly(CallInst &call, const InlineAsm &assembly) {
    Hooks hooks(&call);
    std::string text = atomic_instruction(assembly);
    Target target = text.empty() ? Target() : target_of(text, operands_of(call, assembly), hooks);
    if (target.address && target.size <= 16) {
        hook_update(call, target.address, target.size, AtomicOrdering::SequentiallyConsistent);
        return true;
    }
    if (StringRef(text).contains("sp)") || StringRef(assembly.getAsmString()).contains("mfence"))
        hooks.CreateFence(AtomicOrdering::SequentiallyConsistent);
    return false;
}

/* A volatile access beside atomics in assembly, or a move in assembly, may be to one of their
 * words. */
void hook_volatile(Instruction &access) {
    Hooks hooks(&access);
    Target target;
    if (InlineAsm *assembly = assembly_of(access)) {
        StringRef text = StringRef(assembly->getAsmString()).trim();
        if (text.take_front(3) == "mov" && text.find_first_of(";\n") == StringRef::npos)
            target = target_of(text, operands_of(cast<CallInst>(access), *assembly), hooks);
        target.is_output = target.is_output || text.take_back() == ")";
    } else if (getLoadStorePointerOperand(&access) && access.isVolatile() && !access.isAtomic() &&
               getLoadStoreAddressSpace(&access) == 0) {
        target = {getLoadStorePointerOperand(&access), hooks.size_of(getLoadStoreType(&access)),
                  isa<StoreInst>(access)};
    }
    if (!target.address || target.size > 8)
        return;
    hooks.call("rb_volatile",
               {target.address, hooks.getInt64(target.size), hooks.getInt64(target.is_output)});
    if (!isa<CallInst>(access))
        hide(access);
}

/* ---- A read and then a write of the same bytes ---- */

/* Whether ThreadSanitizer is sure to hook it as a plain access. It leaves out some locals, and the
 * compiler's own counters. */
bool is_ordinary(Instruction &access) {
    Value *object = getUnderlyingObject(getLoadStorePointerOperand(&access));
    auto *global = dyn_cast<GlobalVariable>(object);
    MDNode *aliasing = access.getMetadata(LLVMContext::MD_tbaa);
    return !access.isAtomic() && getLoadStoreAddressSpace(&access) == 0 &&
           !isa<AllocaInst>(object) && !access.getMetadata("nosanitize") &&
           !(aliasing && aliasing->isTBAAVtableAccess()) &&
           !(global && (global->hasSection() || global->getName().take_front(2) == "__"));
}

/* The store to what `load` has read, if only arithmetic that cannot trap lies between; or null. */
StoreInst *store_after(LoadInst &load) {
    Instruction *next = load.getNextNode();
    while (isa<DbgInfoIntrinsic>(next) ||
           (!next->mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(next)))
        next = next->getNextNode();
    auto *store = dyn_cast<StoreInst>(next);
    bool is_update = store && store->getPointerOperand() == load.getPointerOperand() &&
                     getLoadStoreType(store) == load.getType();
    return is_update && is_ordinary(load) && is_ordinary(*store) ? store : nullptr;
}

/* One hook can mostly do the work of the two. */
void hook_read_and_write(LoadInst &load) {
    Hooks hooks(&load);
    uint64_t size = hooks.size_of(load.getType());
    StoreInst *store = isPowerOf2_64(size) && size <= 8 ? store_after(load) : nullptr;
    if (!store)
        return;
    Value *address = load.getPointerOperand();
    Value *is_done = hooks.call("rb_read_to_write" + utostr(size), {address});
    MDNode *seldom = MDBuilder(load.getContext()).createBranchWeights(1, 100);
    Hooks otherwise(SplitBlockAndInsertIfThen(hooks.CreateIsNull(is_done), store, false, seldom));
    otherwise.SetCurrentDebugLocation(store->getDebugLoc());
    otherwise.call("rb_write_after_read" + utostr(size), {address});
    hide(load);
    hide(*store);
}

/* ---- The pass ---- */

bool is_watched(const Instruction &instruction) {
    return instruction.getFunction()->hasFnAttribute(Attribute::SanitizeThread);
}

/* Atomics order, so they are hooked also where accesses are not. */
bool hook_atomic(Instruction &instruction) {
    auto *update = dyn_cast<AtomicRMWInst>(&instruction);
    auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction);
    if (InlineAsm *assembly = assembly_of(instruction))
        return hook_assembly(cast<CallInst>(instruction), *assembly);
    if (update && !has_own_hook(*update))
        hook_update(*update, update->getPointerOperand(), Hooks(update).size_of(update->getType()),
                    update->getOrdering());
    else if (swap && swap->isWeak())
        let_fail(*swap);
    return false;
}

SmallVector<Instruction *> instructions_of(Module &module) {
    SmallVector<Instruction *> all;
    for (Function &function : module)
        if (!function.hasFnAttribute(Attribute::Naked) &&
            !function.hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
            append_range(all, make_pointer_range(instructions(function)));
    return all;
}

struct HookPass : PassInfoMixin<HookPass> {
    static bool isRequired() {
        return true;
    }

    static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) {
        bool has_assembly = false;
        for (Instruction *instruction : instructions_of(module))
            has_assembly |= hook_atomic(*instruction);
        for (Instruction *instruction : instructions_of(module)) {
            if (!is_watched(*instruction))
                continue;
            if (auto *intrinsic = dyn_cast<IntrinsicInst>(instruction))
                hook_intrinsic(*intrinsic);
            else if (getLoadStorePointerOperand(instruction))
                hook_plain_access(*instruction);
            if (has_assembly)
                hook_volatile(*instruction);
            else if (auto *load = dyn_cast<LoadInst>(instruction))
                hook_read_and_write(*load);
        }
        /* The command looks for this name, to say what a program without it hides. */
        module.appendModuleInlineAsm(
            ".ifndef rb_compiled_with_plugin\n.set rb_compiled_with_plugin, 1\n.endif");
        return PreservedAnalyses::none();
    }
};

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {
        LLVM_PLUGIN_API_VERSION, "racebench", "1", [](PassBuilder &builder) {
            builder.registerOptimizerLastEPCallback(
                [](ModulePassManager &passes, auto... /*level*/) { passes.addPass(HookPass()); });
        }};
}
