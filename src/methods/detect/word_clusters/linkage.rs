//! Complete linkage over a sparse graph.

use rustc_hash::FxHashMap;

/// Clusters `0..count`, given the pairs that are above the threshold. Each cluster is sorted.
///
/// The pairs are taken from the most similar down. Two clusters are as similar as their worst
/// pair, so they are the best merge at the moment that their last pair is seen.
pub fn complete(count: usize, mut pairs: Vec<(usize, usize, f32)>) -> Vec<Vec<usize>> {
    pairs.sort_by(|a, b| b.2.total_cmp(&a.2));
    let mut cluster_of: Vec<_> = (0..count).collect();
    let mut members: Vec<_> = (0..count).map(|item| vec![item]).collect();
    // The pairs seen so far between each two clusters.
    let mut seen = vec![FxHashMap::<usize, usize>::default(); count];
    for (a, b, _) in pairs {
        let (kept, gone) = (cluster_of[a], cluster_of[b]);
        *seen[kept].entry(gone).or_default() += 1;
        *seen[gone].entry(kept).or_default() += 1;
        if seen[kept][&gone] < members[kept].len() * members[gone].len() {
            continue;
        }
        for (other, pairs) in std::mem::take(&mut seen[gone]) {
            seen[other].remove(&gone);
            if other != kept {
                *seen[other].entry(kept).or_default() += pairs;
                *seen[kept].entry(other).or_default() += pairs;
            }
        }
        for item in std::mem::take(&mut members[gone]) {
            cluster_of[item] = kept;
            members[kept].push(item);
        }
    }
    members.retain(|cluster| !cluster.is_empty());
    members.iter_mut().for_each(|cluster| cluster.sort_unstable());
    members
}
