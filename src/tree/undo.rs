//! Taking a correction back: its facts are made true again, but for those that a person has
//! decided since, and what came meanwhile is filed again.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{
    Granule, Kind, Op, Operation, Place, ROOT, Reason, Scratch, Tree,
    facts::Fact,
    similarity::{SAMPLE, spread},
    structure::Group,
};
use crate::document::{DocId, GranuleId};

/// What people have done since a correction.
#[derive(Default)]
pub struct Since {
    /// The later corrections that stand.
    pub standing: Vec<Operation>,
    /// The earlier corrections that were undone after it, the latest first.
    pub undone: Vec<Operation>,
}

/// What the later corrections settled.
#[derive(Default)]
struct Decided {
    names: BTreeSet<GranuleId>,
    pins: BTreeSet<GranuleId>,
    parents: BTreeSet<GranuleId>,
    documents: BTreeSet<DocId>,
    /// The stories that were made or split off.
    stories: BTreeSet<GranuleId>,
    /// The survivor of each granule that was merged away.
    heirs: BTreeMap<GranuleId, GranuleId>,
}

impl Decided {
    fn new(tree: &Tree, corrections: &[Operation]) -> Self {
        let mut all = Self::default();
        for Operation { op, granule, others, documents, .. } in corrections {
            match op {
                Op::Rename => all.names.extend([granule]),
                Op::Pin => all.pins.extend([granule]),
                Op::Merge => {
                    all.pins.insert(*granule);
                    all.heirs.extend(others.first().map(|gone| (*gone, *granule)));
                }
                _ => {
                    all.pins.extend(others);
                    all.parents.extend(others);
                    all.documents.extend(documents.iter().flat_map(|doc| tree.original(*doc)));
                    all.stories.extend(matches!(op, Op::New | Op::Part).then_some(granule));
                }
            }
        }
        all
    }

    fn overrules(&self, tree: &Tree, fact: &Fact) -> bool {
        match fact {
            Fact::Named(id, ..) => self.names.contains(id),
            Fact::Pinned(id, _) => self.pins.contains(id),
            Fact::Under(id, _) => self.parents.contains(id),
            Fact::Lived(id, ..) => self.heirs.contains_key(id),
            Fact::Placed(doc, ..) => tree.original(*doc).is_ok_and(|doc| {
                self.documents.contains(&doc) || self.stories.contains(&tree.docs[doc].topic)
            }),
            Fact::Made(_) | Fact::Joined(..) => false,
        }
    }

    /// A granule, or what a person merged it into, unless that has ended too.
    fn find(&self, tree: &Tree, id: GranuleId) -> Option<GranuleId> {
        let heirs = std::iter::successors(Some(id), |id| self.heirs.get(id).copied());
        heirs.take(self.heirs.len() + 1).find(|id| tree.granule(*id).is_some())
    }
}

impl Tree {
    /// Takes back the correction of a log entry, and returns whether anything was left to take back.
    /// Folding a document again takes its text, and is the caller's part.
    pub fn undo(
        &mut self,
        scratch: &mut Scratch,
        seq: u64,
        operation: &Operation,
        since: &Since,
    ) -> Result<bool, String> {
        let Operation { op, granule, ref others, .. } = *operation;
        if !op.is_correction() {
            return Err(format!("a {op} is not a correction, and cannot be undone"));
        }
        let mut facts = self.facts(operation);
        // Otherwise this would bring back what the other correction did.
        for undone in &since.undone {
            let older = self.facts(undone);
            let older: BTreeMap<_, _> = older.iter().map(|fact| (fact.subject(), fact)).collect();
            for fact in &mut facts {
                older.get(&fact.subject()).into_iter().for_each(|older| fact.clone_from(older));
            }
        }
        let decided = Decided::new(self, &since.standing);
        facts.retain(|fact| !decided.overrules(self, fact));
        let changed = self.put_back(scratch, &facts, &decided);
        self.log(Op::Undo, granule, others.get(..1).unwrap_or_default(), Reason::UndoneAt(op, seq));
        Ok(changed)
    }

    fn put_back(&mut self, scratch: &mut Scratch, facts: &[Fact], decided: &Decided) -> bool {
        // What has lost its place waits at the root, until all else is where it was.
        let mut homeless = Vec::new();
        let mut changed = self.restore_granules(facts, decided, &mut homeless);
        changed |= self.restore_documents(facts, decided, &mut homeless);
        let mut regrouped = BTreeSet::new();
        for fact in facts.iter().rev() {
            match *fact {
                Fact::Made(id) if self.granule(id).is_some() => {
                    let (parent, kind, before) = (self.parent(id), self.kind(id), homeless.len());
                    self.unmake(id, parent, &mut homeless);
                    if kind == Kind::Theme && homeless.len() > before {
                        regrouped.insert(parent);
                    }
                    changed = true;
                }
                Fact::Joined(kept, gone) => {
                    if let [Some(kept), Some(gone)] = [kept, gone].map(|id| decided.find(self, id))
                    {
                        self.share_out(scratch, [kept, gone], facts);
                    }
                }
                _ => {}
            }
        }
        for (group, within) in homeless {
            self.rehome(scratch, group, within);
        }
        self.prune();
        for fact in facts {
            if let Fact::Lived(id, _, Kind::TopicEvent) = *fact
                && self.granule(id).is_some_and(|record| record.kind == Kind::Topic)
                && self.nodes[id].children.is_empty()
            {
                self.set_kind(id, Kind::TopicEvent);
            }
        }
        for theme in regrouped {
            if self.granule(theme).is_some() {
                self.examine_theme(scratch, theme, true);
            }
        }
        changed
    }

    fn restore_granules(
        &mut self,
        facts: &[Fact],
        decided: &Decided,
        homeless: &mut Vec<(Group, GranuleId)>,
    ) -> bool {
        let mut changed = false;
        for fact in facts {
            match *fact {
                Fact::Lived(id, parent, kind) if self.granule(id).is_none() => {
                    let top = if kind == Kind::Event { Kind::TopicEvent } else { kind };
                    self.pending.retired.retain(|(retired, _)| *retired != id);
                    self.install(id, Granule { kind: top, ..Granule::default() });
                    self.return_granule(id, decided.find(self, parent), homeless);
                    changed = true;
                }
                Fact::Under(id, parent) if self.granule(id).is_some() => {
                    changed |= self.return_granule(id, decided.find(self, parent), homeless);
                }
                Fact::Named(id, ref name, through) => {
                    let Ok(record) = self.edit(id) else { continue };
                    changed |= record.name != *name;
                    (record.name, record.named_through) = (name.clone(), through);
                }
                Fact::Pinned(id, pinned) => {
                    let Ok(record) = self.edit(id) else { continue };
                    changed |= std::mem::replace(&mut record.pinned, pinned) != pinned;
                }
                _ => {}
            }
        }
        changed
    }

    fn return_granule(
        &mut self,
        id: GranuleId,
        parent: Option<GranuleId>,
        homeless: &mut Vec<(Group, GranuleId)>,
    ) -> bool {
        let from = self.parent(id);
        // An event that was made a story may have been given events of its own.
        if self.kind(id) == Kind::Topic
            && parent.is_some_and(|parent| parent != id && self.kind(parent).is_topic())
            && !self.nodes[id].children.iter().any(|&event| self.constraints().is_kept(event))
        {
            self.nodes[id].children.clone().into_iter().for_each(|event| self.retire(event, id));
            self.set_kind(id, Kind::TopicEvent);
        }
        let parent = parent.filter(|&parent| self.may_move(id, parent).is_ok());
        self.move_granule(id, parent.unwrap_or(ROOT));
        homeless.extend(parent.is_none().then_some((Group::Granule(id), ROOT)));
        self.parent(id) != from
    }

    fn restore_documents(
        &mut self,
        facts: &[Fact],
        decided: &Decided,
        homeless: &mut Vec<(Group, GranuleId)>,
    ) -> bool {
        let (mut places, mut made) = (BTreeMap::new(), BTreeSet::new());
        for fact in facts {
            match *fact {
                // What was true of a document is true of whichever copy is its original today.
                Fact::Placed(doc, place, topic) => match self.original(doc) {
                    Ok(original) if original == doc => _ = places.insert(doc, (place, topic)),
                    Ok(original) => _ = places.entry(original).or_insert((place, topic)),
                    Err(_) => {}
                },
                Fact::Made(id) => _ = made.insert(id),
                _ => {}
            }
        }
        let (mut changed, mut lost) = (false, BTreeSet::new());
        for (&doc, &(Place { granule, pinned, follows, .. }, topic)) in &places {
            let (now, story) = (self.docs[doc].place, self.docs[doc].topic);
            let homes = [granule].into_iter().chain((topic != ROOT).then_some(topic));
            let home = homes.into_iter().find_map(|id| decided.find(self, id));
            let was_loose = !pinned && home.is_some_and(|home| self.kind(home) == Kind::Theme);
            if was_loose && !now.pinned && story != ROOT && !made.contains(&story) {
                continue;
            }
            if now.pinned && (!pinned || home != Some(now.granule)) {
                let followers = self.release_followers(doc, now.granule).into_iter();
                lost.extend(followers.filter(|follower| !places.contains_key(follower)));
            }
            changed |= (home, pinned) != (Some(now.granule), now.pinned);
            let Some(home) = home else {
                lost.insert(doc);
                continue;
            };
            self.move_document(doc, home);
            self.set_pinned(doc, pinned);
            self.docs[doc].place.follows = follows.and_then(|leader| self.original(leader).ok());
        }
        for &doc in places.keys() {
            // One that has been reprinted since it lay loose is an event by now.
            self.group_reprints(doc);
        }
        lost.into_iter().for_each(|doc| self.evict(doc, homeless));
        changed
    }

    /// Ends a granule that a correction made, and the themes that grew in it.
    fn unmake(&mut self, id: GranuleId, heir: GranuleId, homeless: &mut Vec<(Group, GranuleId)>) {
        if self.kind(id) == Kind::Event {
            return self.retire(id, heir);
        }
        for doc in self.nodes[id].documents.clone() {
            self.evict(doc, homeless);
        }
        for child in self.nodes[id].children.clone() {
            let record = &self.nodes[child].record;
            if record.kind.is_topic() || record.name.is_some() || record.pinned {
                self.move_granule(child, heir);
                homeless.push((Group::Granule(child), heir));
            } else {
                self.unmake(child, heir, homeless);
            }
        }
        self.retire(id, heir);
    }

    /// Sets a document aside. It follows itself meanwhile, so that no other joins it there.
    fn evict(&mut self, doc: DocId, homeless: &mut Vec<(Group, GranuleId)>) {
        self.set_pinned(doc, false);
        self.move_document(doc, ROOT);
        self.docs[doc].place.follows = Some(doc);
        homeless.push((Group::Lone(doc), ROOT));
    }

    fn rehome(&mut self, scratch: &mut Scratch, group: Group, within: GranuleId) {
        match group {
            Group::Lone(doc) => {
                self.set_pinned(doc, false);
                self.detach(doc);
                self.file(scratch, doc);
                self.group_reprints(doc);
            }
            Group::Granule(id) if self.granule(id).is_some_and(|it| it.kind.is_topic()) => {
                let within = if self.granule(within).is_some() { within } else { ROOT };
                self.set_query_to(scratch, id);
                let theme = self.route(scratch, within);
                self.move_granule(id, theme);
            }
            Group::Granule(_) => {}
        }
    }

    /// Gives each story or document that came to a merged granule to the half that it is more like.
    fn share_out(&mut self, scratch: &mut Scratch, halves: [GranuleId; 2], facts: &[Fact]) {
        let earlier: BTreeSet<DocId> = facts
            .iter()
            .filter_map(|fact| match *fact {
                Fact::Placed(doc, ..) => self.original(doc).ok(),
                _ => None,
            })
            .collect();
        let is_earlier = |doc: &DocId| earlier.contains(doc);
        let units = halves.map(|half| self.units(half));
        let samples = units.each_ref().map(|units| {
            let members = units.iter().flat_map(|unit| self.members(unit)).copied();
            spread(&members.filter(is_earlier).collect_vec(), 4 * SAMPLE).collect_vec()
        });
        let [mut later, _] = units;
        later.retain(|unit| match *unit {
            Group::Lone(doc) => !is_earlier(&doc) && !self.docs[doc].place.is_held(),
            Group::Granule(id) => {
                !self.members(unit).iter().any(is_earlier) && !self.nodes[id].record.pinned
            }
        });
        for unit in &later {
            self.set_query(scratch, self.members(unit));
            let [kept, gone] = samples.each_ref().map(|sample| {
                let each = sample.iter().map(|&doc| scratch.query.dot(&self.vectors[doc]));
                each.sum::<f32>() / sample.len().max(1) as f32
            });
            if gone > kept && self.kind(halves[1]) == Kind::Theme {
                let theme = self.route(scratch, halves[1]);
                self.move_group(*unit, theme);
            } else if gone > kept {
                self.move_group(*unit, halves[1]);
            }
        }
        for half in halves {
            self.outdate(half);
            if !later.is_empty() && self.kind(half).is_topic() {
                self.refine(scratch, half);
            }
        }
    }

    /// The stories and loose documents of a theme, or else the granule's documents.
    fn units(&self, id: GranuleId) -> Vec<Group> {
        if self.kind(id) != Kind::Theme {
            return self.nodes[id].documents.iter().map(|&doc| Group::Lone(doc)).collect();
        }
        self.gather(id, u32::MAX).into_iter().map(|item| item.group).collect()
    }
}
