@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if !is_on_screen(vec2i(id.xy)) {
        return;
    }
    let index = index_of(vec2i(id.xy));
    atomicStore(&splats[index].front, bitcast<u32>(f32(FAR)));
    atomicStore(&splats[index].back, 0);
    atomicStore(&splats[index].thickness, 0);
    atomicStore(&splats[index].owner, NONE);
}
