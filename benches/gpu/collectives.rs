//! `rt::block_reduce` by each of its two methods, which shows where it should switch between them.

use reduce_runtime::cust::launch;
use reduce_runtime::cust::module::Module;
use reduce_runtime::{ReduceOp, cuda_header};

use crate::cells::Bench;
use crate::support::report::{Cell, Timing};

const BLOCKS: u32 = 4096;

const KERNEL: &str = r#"
extern "C" __global__ void __launch_bounds__(256) each_block(Filters::State* out) {
  rt::Fault fault = 0;
  auto state = Filters::identity(fault);
  Filters::accumulate(state, threadIdx.x, threadIdx.x, fault);
  state = rt::block_reduce<Filters, rt::FIRST>(state, fault);
  if (threadIdx.x == 0) out[blockIdx.x] = state;
}"#;

impl Bench<'_> {
    /// `M` is a struct of `f32`.
    pub fn block_reduce<M: ReduceOp>(&self) {
        let (name, words) = (format!("block-reduce {}B", size_of::<M>()), size_of::<M>() / 4);
        if !self.report.borrow().wants(&name) {
            return;
        }
        let (out, stream) = (self.gpu.zeros::<f32>(&[BLOCKS as usize * words]).unwrap(), self.stream);
        let timing = |name: &str, setting: &str| {
            let source = format!("{setting}\n{}{KERNEL}", cuda_header::<M>("Filters").unwrap());
            let module = Module::from_cubin(self.gpu.compiler().cubin(&source).unwrap(), &[]).unwrap();
            let kernel = module.get_function("each_block").unwrap();
            // SAFETY: the kernel writes one state for each block.
            let seconds =
                self.timed(|_| unsafe { launch!(kernel<<<BLOCKS, 256, 0, stream>>>(out.address())).unwrap() });
            Timing::new(name, seconds, f64::from(out.to_vec().unwrap()[words - 1]))
        };
        let peers = vec![
            timing("shuffles", "#define RT_MAX_SHUFFLED_BYTES 512"),
            timing("shared", "#define RT_MAX_SHUFFLED_BYTES 0"),
        ];
        self.report.borrow_mut().add(Cell { name, ours: timing("ours", ""), peers, expected: None, limit: None });
    }
}
