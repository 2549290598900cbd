//! The process's place in a job, as its launcher's variables tell it.

/// A rank, and how many there are where the launcher says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) rank: u32,
    pub(super) world_size: Option<u32>,
}

/// The variables for the rank and the world size, after Slurm's and in order of precedence.
const LAUNCHERS: [(&str, &str); 3] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("RANK", "WORLD_SIZE"),
];

/// The first launcher that gave a rank decides, unless a later one started more processes. Then the
/// first only started that one, as Slurm does `mpirun`'s daemons, and its rank is a whole machine's.
pub(super) fn place(variable: impl Fn(&str) -> Option<String>) -> Option<Place> {
    let number = |name| variable(name)?.trim().parse::<u32>().ok();
    let place = |rank, size: Option<u32>| Place {
        rank,
        world_size: size.filter(|&size| size > rank),
    };
    let step = number("SLURM_STEP_NUM_TASKS");
    // Outside a step, Slurm has started only the batch script.
    let slurm = number("SLURM_PROCID").map(|rank| {
        let place = place(rank, step.or(number("SLURM_NTASKS")));
        (place, step.or(Some(1)))
    });
    let others = LAUNCHERS.into_iter().filter_map(|(rank, size)| {
        let place = place(number(rank)?, number(size));
        Some((place, place.world_size))
    });
    let launchers = slurm.into_iter().chain(others);
    let innermost = launchers.reduce(|first, later| match (first.1, later.1) {
        (Some(outer), Some(inner)) if inner > outer => later,
        _ => first,
    });
    innermost.map(|(place, _)| place)
}

#[cfg(test)]
mod tests {
    fn place(variables: &str) -> Option<(u32, Option<u32>)> {
        let place = super::place(|name| {
            let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
            Some(pairs.find(|pair| pair.0 == name)?.1.to_owned())
        });
        place.map(|place| (place.rank, place.world_size))
    }

    #[test]
    fn the_first_launcher_that_gave_a_rank_decides() {
        assert_eq!(place("WORLD_SIZE=4 RANK=x"), None);
        assert_eq!(place("RANK=1 PMI_RANK=2"), Some((2, None)));
        assert_eq!(
            place("OMPI_COMM_WORLD_RANK=1 SLURM_PROCID=3"),
            Some((3, None))
        );
        let srun = "SLURM_PROCID=5 SLURM_NTASKS=16 SLURM_STEP_NUM_TASKS=8";
        assert_eq!(place(srun), Some((5, Some(8))));
        assert_eq!(
            place(&format!("{srun} RANK=0 WORLD_SIZE=8")),
            Some((5, Some(8)))
        );
    }

    #[test]
    fn a_launcher_inside_another_decides() {
        let mpirun = "OMPI_COMM_WORLD_RANK=6 OMPI_COMM_WORLD_SIZE=8";
        let batch_script = "SLURM_PROCID=0 SLURM_NTASKS=8";
        let daemon = "SLURM_PROCID=1 SLURM_NTASKS=2 SLURM_STEP_NUM_TASKS=2";
        for slurm in [batch_script, daemon] {
            assert_eq!(place(&format!("{slurm} {mpirun}")), Some((6, Some(8))));
            assert_eq!(
                place(&format!("{slurm} RANK=6 WORLD_SIZE=8")),
                Some((6, Some(8)))
            );
        }
    }

    #[test]
    fn a_world_too_small_for_the_rank_is_unknown() {
        assert_eq!(place("RANK=4 WORLD_SIZE=4"), Some((4, None)));
    }
}
