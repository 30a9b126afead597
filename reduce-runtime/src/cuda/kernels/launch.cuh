// What every kernel starts from. `K` is the kernel's description, which source.rs writes by the rules in profile.rs.
// `Arguments` comes from arguments.rs, which explains each field.

namespace rt {

template <class K> using StateOf = typename K::M::State;
template <class K> using TileOf = Array<typename K::M::Input, TILE>;

// From sm_90 on, a launch may overlap the end of the kernel before it. Nothing touches memory before this.
RT_FN void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class K> RT_FN void report(const Arguments<K>& args, Fault fault) {
  if (!fault) return;
  args.status[0] = fault;
  __threadfence_system();
}

// `type` is 8 for 64 bits, 4 for `u32`, and otherwise `i32`. A negative integer reads as a huge one.
RT_FN u64 integer_at(const void* list, u64 type, u64 number) {
  if (type == 8) return static_cast<const u64*>(list)[number];
  u32 word = static_cast<const u32*>(list)[number];
  return type == 4 ? u64(word) : u64(i64(i32(word)));
}

template <class K> RT_FN u64 offset_at(const Arguments<K>& args, u64 number) { return integer_at(args.offsets, args.offset_type, number); }

template <class K, class Reader> RT_FN Reader segment_reader(const Arguments<K>& args, Reader reader, u64 segment, u64 begin) {
  reader.move(args.dims[0], segment);
  reader.move(args.dims[1], begin);
  return reader;
}

// Leaves are joined as a binary counter carries, and a subtree is pending for each set bit of their number. This is how
// many of those are left when one more leaf has joined all that it can.
RT_FN u32 pending_after(u32 leaves, bool is_last) { return is_last ? 0 : __popc(leaves & (leaves + 1)); }

// The fixed tree over one thread's leaves.
template <class K> struct Subtrees {
  using State = StateOf<K>;
  State own[K::OWN_DEPTH ? K::OWN_DEPTH : 1];

  RT_FN State* of_thread(const Arguments<K>& args) {
    return K::OWN_DEPTH ? own : args.stacks + (u64(blockIdx.x) * K::THREADS + threadIdx.x) * args.depth;
  }

  // The input streams through the caches, and would push a thread's own memory out between two uses.
  static RT_FN State* of_warp() {
    __shared__ State slots[K::THREADS / WARP][K::OWN_DEPTH];
    return slots[threadIdx.x / WARP];
  }

  // After the last leaf, `state` is the root.
  static RT_FN void push(State* slots, u32 leaves, State& state, bool is_last, Fault& fault) {
    u32 depth = __popc(leaves), kept = pending_after(leaves, is_last);
#pragma unroll 1
    while (depth > kept) {
      State earlier = slots[--depth];
      K::M::join(earlier, state, fault);
      state = earlier;
    }
    if (!is_last) slots[depth] = state;
  }
};

}  // namespace rt
