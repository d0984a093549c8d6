//! One version may stand still for a step, but not all the way round a cycle: then the other could run for ever alone.

/// A node that lies on or after a cycle of the graph, if it has one. Nodes that nothing leads to are taken away until none
/// is left (Kahn, "Topological sorting of large networks", 1962).
pub fn find_cycle(nodes: usize, edges: &[(usize, usize)]) -> Option<usize> {
    if edges.is_empty() {
        return None;
    }
    let mut successors = vec![Vec::new(); nodes];
    let mut entries = vec![0usize; nodes];
    for &(from, to) in edges {
        successors[from].push(to);
        entries[to] += 1;
    }
    let mut free: Vec<usize> = (0..nodes).filter(|&node| entries[node] == 0).collect();
    while let Some(node) = free.pop() {
        for &target in &successors[node] {
            entries[target] -= 1;
            free.extend((entries[target] == 0).then_some(target));
        }
    }
    entries.iter().position(|&count| count > 0)
}
