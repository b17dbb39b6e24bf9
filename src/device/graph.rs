//! A schedule as one CUDA graph. Its loops are conditional nodes, so it runs with no host between.

use std::ptr::{null, null_mut};

use bytemuck::Zeroable;
use cudarc::driver::{result, sys};

use super::gpu::Gpu;
use super::layout::Launch;
use super::schedule::{Schedule, Task};
use super::stage::Arguments;
use crate::error::Result;

pub struct Graph {
    graph: sys::CUgraph,
    executable: sys::CUgraphExec,
}

// SAFETY: a graph may be used from any thread, though not from two at once, which `&mut` ensures.
unsafe impl Send for Graph {}

/// A loop's condition, and the phases that it goes on in.
type Condition = (sys::CUgraphConditionalHandle, u32);

// SAFETY, for each call below: the card's context is bound, each handle is alive, and each call
// writes only what it is given a reference to.
impl Graph {
    pub fn new(gpu: &Gpu, world: Arguments, schedule: &Schedule) -> Result<Self> {
        gpu.stream.context().bind_to_thread()?;
        let mut new = Self { graph: null_mut(), executable: null_mut() };
        unsafe { sys::cuGraphCreate(&mut new.graph, 0) }.result()?;
        add_tasks(gpu, world, new.graph, schedule, Vec::new(), &[])?;
        unsafe { sys::cuGraphInstantiateWithFlags(&mut new.executable, new.graph, 0) }.result()?;
        Ok(new)
    }

    pub fn launch(&mut self, gpu: &Gpu) -> Result<()> {
        gpu.stream.context().bind_to_thread()?;
        Ok(unsafe { result::graph::launch(self.executable, gpu.stream.cu_stream()) }?)
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // Either may be null, which is only an error. One that is running is freed when it ends.
        let _ =
            unsafe { (sys::cuGraphExecDestroy(self.executable), sys::cuGraphDestroy(self.graph)) };
    }
}

/// Adds the tasks one after another, behind the nodes in `previous`, and returns those that end
/// them. The last stage sets the conditions in `ending`, and the stage before a loop sets that loop's.
fn add_tasks(
    gpu: &Gpu,
    world: Arguments,
    graph: sys::CUgraph,
    schedule: &Schedule,
    mut previous: Vec<sys::CUgraphNode>,
    ending: &[Condition],
) -> Result<Vec<sys::CUgraphNode>> {
    let condition = |task: &Task| match *task {
        Task::Stage { .. } | Task::Pair(_) => Ok(None),
        Task::Loop { phases, .. } => new_handle(gpu, graph).map(|handle| Some((handle, phases))),
    };
    let loops: Vec<Option<Condition>> = schedule.0.iter().map(condition).collect::<Result<_>>()?;
    for (index, task) in schedule.0.iter().enumerate() {
        // A loop may not run at all, so what it would have set is set before it too.
        let following = loops[index + 1..].iter().map_while(|&condition| condition);
        let mut to_set: Vec<Condition> = following.collect();
        if index + 1 + to_set.len() == loops.len() {
            to_set.extend(ending);
        }
        let mut node = null_mut();
        let (after, count) =
            (previous.first().map_or(null(), |_| previous.as_ptr()), previous.len());
        match task {
            Task::Stage { stage, guard, .. } => {
                let can_set = to_set.is_empty() || stage.extent(world).is_single != 0;
                assert!(
                    can_set,
                    "{stage:?} tests a loop's condition, so it must be a single thread"
                );
                gpu.with_launch(world, *stage, &launch(*guard, &to_set), |launch| unsafe {
                    sys::cuGraphAddKernelNode_v2(&mut node, graph, after, count, launch).result()
                })?;
            }
            Task::Loop { body, .. } => {
                assert!(
                    index > 0 || ending.is_empty() && previous.is_empty(),
                    "a loop inside another must follow a stage"
                );
                to_set.extend(loops[index]);
                let mut parameters = while_node(gpu, to_set[to_set.len() - 1].0);
                unsafe {
                    sys::cuGraphAddNode_v2(&mut node, graph, after, null(), count, &mut parameters)
                }
                .result()?;
                let inner = unsafe { *parameters.__bindgen_anon_1.conditional.phGraph_out };
                add_tasks(gpu, world, inner, body, Vec::new(), &to_set)?;
            }
            Task::Pair(pair) => {
                assert!(to_set.is_empty(), "a pair cannot test a loop's condition");
                let add = |branch| add_tasks(gpu, world, graph, branch, previous.clone(), &[]);
                previous = [add(&pair[0])?, add(&pair[1])?].concat();
                continue;
            }
        }
        previous = vec![node];
    }
    Ok(previous)
}

fn launch(guard: u32, conditions: &[Condition]) -> Launch {
    let mut launch = Launch { guard, loop_count: conditions.len() as u32, ..Zeroable::zeroed() };
    for (index, &(handle, phases)) in conditions.iter().enumerate() {
        launch.loop_handles[index] = handle;
        launch.loop_phases[index] = phases;
    }
    launch
}

/// A condition that is true at each launch of the graph, until a stage sets it.
fn new_handle(gpu: &Gpu, graph: sys::CUgraph) -> Result<sys::CUgraphConditionalHandle> {
    let (mut handle, context) = (0, gpu.stream.context().cu_ctx());
    unsafe {
        sys::cuGraphConditionalHandleCreate(
            &mut handle,
            graph,
            context,
            1,
            sys::CU_GRAPH_COND_ASSIGN_DEFAULT,
        )
    }
    .result()?;
    Ok(handle)
}

fn while_node(gpu: &Gpu, handle: sys::CUgraphConditionalHandle) -> sys::CUgraphNodeParams {
    // SAFETY: zeros are a valid value of each member, and the driver wants the reserved ones so.
    let mut parameters: sys::CUgraphNodeParams = unsafe { std::mem::zeroed() };
    parameters.type_ = sys::CUgraphNodeType::CU_GRAPH_NODE_TYPE_CONDITIONAL;
    parameters.__bindgen_anon_1.conditional = sys::CUDA_CONDITIONAL_NODE_PARAMS {
        handle,
        type_: sys::CUgraphConditionalNodeType::CU_GRAPH_COND_TYPE_WHILE,
        size: 1,
        phGraph_out: null_mut(),
        ctx: gpu.stream.context().cu_ctx(),
    };
    parameters
}
