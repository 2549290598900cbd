//! Calls that leave their thread's stack: pending futures, and parents of other threads' calls.

use std::sync::Arc;

use super::frame::{Frame, Holds, Kind, Link, Serial};
use super::paths::{MUTED, PlaceId};
use super::recorder::Recorder;
use super::recording::State;

/// Enough for the futures that one thread ends before it starts more.
const SPARE_LINKS: usize = 64;

/// A call, as the parent of calls made anywhere.
#[derive(Clone, Debug)]
pub(crate) struct Carried {
    state: State,
    place: PlaceId,
    link: Option<Arc<Link>>,
    /// The innermost energy call, where that is not `link` itself.
    claimant: Option<Arc<Link>>,
}

impl Carried {
    /// A parent under which nothing is recorded.
    pub(super) fn muted(state: State) -> Self {
        Self {
            state,
            place: MUTED,
            link: None,
            claimant: None,
        }
    }

    /// Every enclosing call that has a total time, innermost first.
    pub(super) fn outer_links(&self) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.link.as_deref(), |link| link.outer.as_deref())
            .filter(|link| !link.recursive)
    }
}

/// A call in flight that is on no stack.
#[derive(Debug)]
pub(crate) struct Suspended {
    frame: Frame,
    pub(super) parent: Carried,
    /// It claims energy only while it is on a stack.
    polled: bool,
}

impl Suspended {
    pub(crate) fn is_polled(&self) -> bool {
        self.polled
    }

    pub(crate) fn state(&self) -> State {
        self.parent.state
    }
}

/// A resumed call and the stand-in for its parent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resumed {
    pub(crate) call: Serial,
    pub(crate) parent: Option<Serial>,
}

impl Recorder {
    /// The innermost call, for use as a parent elsewhere.
    pub(crate) fn carry(&mut self) -> Carried {
        self.link_stack(None);
        self.carry_linked()
    }

    fn carry_linked(&self) -> Carried {
        let top = self.top();
        let is_other = top.claimant as usize != self.stack.len() - 1;
        let claimant = is_other
            .then(|| self.stack[top.claimant as usize].link.clone())
            .flatten();
        Carried {
            state: self.state,
            place: top.place,
            link: top.link.clone(),
            claimant,
        }
    }

    /// Gives a link to each enclosing call. `callee` is one just taken off the stack, still in flight.
    fn link_stack(&mut self, callee: Option<PlaceId>) {
        let is_linked = |frame: &Frame| frame.link.is_some() || frame.kind == Kind::StandIn;
        let first = self
            .stack
            .iter()
            .rposition(is_linked)
            .map_or(0, |index| index + 1);
        let callee_claims = callee.is_some_and(|place| self.store.slot(place).place.energy);
        let claimant = if callee_claims {
            self.stack.len()
        } else {
            self.top().claimant as usize
        };
        for index in first..self.stack.len() {
            let place = self.stack[index].place;
            let outer = self.stack[index - 1]
                .link
                .as_ref()
                .and_then(|link| match link.recursive {
                    true => link.outer.clone(),
                    false => Some(link.clone()),
                });
            let link = Link {
                place,
                recursive: self.store.slot(place).place.recursive,
                outer,
                callees: Holds::new(callee.is_some() || index + 1 < self.stack.len()),
                claimants: Holds::new(index < claimant),
                repeats: Holds::default(),
                paused: 0.into(),
            };
            let mut spare = self.spare_links.pop();
            match spare.as_mut().and_then(Arc::get_mut) {
                Some(cell) => *cell = link,
                None => spare = Some(Arc::new(link)),
            }
            self.stack[index].link = spare;
        }
    }

    pub(super) fn recycle(&mut self, mut link: Arc<Link>) {
        if self.spare_links.len() < SPARE_LINKS
            && let Some(unshared) = Arc::get_mut(&mut link)
        {
            unshared.outer = None;
            self.spare_links.push(link);
        }
    }

    /// Makes `parent` the caller of what follows. None if it belongs to another profile.
    #[inline]
    pub(crate) fn adopt(&mut self, parent: Carried) -> Option<Serial> {
        if parent.state != self.state {
            return None;
        }
        let serial = self.next_serial();
        let mut claimant = 0;
        if let Some(link) = parent.claimant {
            claimant = self.stack.len() as u32;
            self.store.visit(&self.recording, link.place);
            let below = self.next_serial();
            self.stack
                .push(Frame::stand_in(below, link.place, Some(link), claimant));
        } else if self.store.visit(&self.recording, parent.place).place.energy {
            claimant = self.stack.len() as u32;
        }
        self.store.visit(&self.recording, parent.place);
        self.stack
            .push(Frame::stand_in(serial, parent.place, parent.link, claimant));
        Some(serial)
    }

    /// Undoes [`Self::adopt`], and gives the parent back.
    #[inline]
    pub(crate) fn release(&mut self, serial: Serial) -> Option<Carried> {
        let frame = self.surface(serial).then(|| self.stack.pop())??;
        let has_other = frame.claimant != 0 && (frame.claimant as usize) < self.stack.len();
        let claimant = has_other.then(|| self.stack.pop()?.link).flatten();
        if self.top().kind == Kind::Abandoned {
            self.end_abandoned();
        }
        Some(Carried {
            state: self.state,
            place: frame.place,
            link: frame.link,
            claimant,
        })
    }

    /// Takes a call off the stack without ending it.
    #[inline]
    pub(crate) fn suspend(&mut self, resumed: Resumed, polled: bool) -> Option<Suspended> {
        if !self.surface(resumed.call) {
            return None;
        }
        if polled {
            self.step_claimant(-1, self.clock.now());
        }
        let frame = self.stack.pop()?;
        let parent = match resumed.parent {
            Some(stand_in) => self.release(stand_in)?,
            None => {
                self.link_stack(Some(frame.place));
                self.carry_linked()
            }
        };
        Some(Suspended {
            frame,
            parent,
            polled,
        })
    }

    /// Puts a call back on the stack, on any thread. None if it belongs to another profile.
    #[inline]
    pub(crate) fn resume(&mut self, call: Suspended) -> Option<Resumed> {
        let Suspended {
            mut frame,
            parent,
            polled,
        } = call;
        let parent = self.adopt(parent)?;
        let energy = self.store.visit(&self.recording, frame.place).place.energy;
        frame.claimant = if energy {
            self.stack.len() as u32
        } else {
            self.top().claimant
        };
        frame.unwinding = std::thread::panicking();
        frame.serial = self.next_serial();
        let call = frame.serial;
        self.stack.push(frame);
        if polled {
            self.step_claimant(1, self.clock.now());
        }
        Some(Resumed {
            call,
            parent: Some(parent),
        })
    }

    /// Ends a call that may have been resumed.
    #[inline]
    pub(crate) fn finish(&mut self, resumed: Resumed) {
        self.exit(resumed.call);
        if let Some(stand_in) = resumed.parent {
            self.release(stand_in);
        }
    }
}
