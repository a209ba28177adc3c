package status

import (
	"maps"
	"slices"
	"time"

	"comstar/internal/protocol/health"
)

// A sheet holds the findings of one place: the hub, or a room. It has two sources, and of each part, the later word counts.
type sheet struct {
	known Report            // what the place says of itself, which disturbs nothing
	tried map[string]Report // what checks have found, by check
	parts Report            // the two together, with Since; replaced, never changed

	failing []subject // its entries in Board.failing
}

// setKnown outdates what a check found, where a part has failed, recovered or been turned off since.
func (s *sheet) setKnown(known Report) {
	before, after := byPart(s.known), byPart(known)
	outdated := func(f health.Finding) bool {
		old, now := before[f.Part], after[f.Part]
		if old.State() == now.State() {
			return now.State().Bad() && !f.State.Bad() && !slices.Equal(old, now)
		}
		return old.State().Bad() || old.State() == health.Off || now.State() != health.OK
	}
	s.forget(outdated)
	s.known = known
}

func (s *sheet) setTried(check string, found Report) {
	if s.tried == nil {
		s.tried = map[string]Report{}
	}
	s.tried[check] = found
}

// forget drops what checks have found.
func (s *sheet) forget(drop func(health.Finding) bool) {
	for check, found := range s.tried {
		s.tried[check] = slices.DeleteFunc(slices.Clone(found), drop)
		if len(s.tried[check]) == 0 {
			delete(s.tried, check)
		}
	}
}

// merge brings parts up to date, and reports whether they have changed.
func (s *sheet) merge(now time.Time) bool {
	var tried Report
	for _, check := range slices.Sorted(maps.Keys(s.tried)) {
		tried = append(tried, s.tried[check]...)
	}
	known, checked := byPart(s.known), byPart(tried)
	var parts Report
	done := map[string]bool{}
	for _, f := range slices.Concat(s.known, tried) {
		if done[f.Part] {
			continue
		}
		done[f.Part] = true
		// Where the two agree, the place's own word is the fresher, but a check says more of a failure.
		if found := checked[f.Part]; found != nil && (found.State() == health.Failed || found.State() != known[f.Part].State()) {
			parts = append(parts, found...)
		} else {
			parts = append(parts, known[f.Part]...)
		}
	}
	s.date(parts, now)
	changed := !slices.Equal(parts, s.parts)
	s.parts = parts
	return changed
}

// date sets Since. It lasts for as long as a part's state does, however its cause is worded.
func (s *sheet) date(found Report, now time.Time) {
	for i, f := range found {
		found[i].Since = time.Time{}
		if !f.State.Bad() {
			continue
		}
		found[i].Since = now.UTC().Truncate(time.Second)
		if old := slices.IndexFunc(s.parts, func(old health.Finding) bool { return old.Part == f.Part && old.State == f.State }); old >= 0 {
			found[i].Since = s.parts[old].Since
		}
	}
}

// complete dates what the doctor found, and adds the problems that none of its checks covers.
func (s *sheet) complete(found Report, now time.Time) Report {
	found = slices.Clone(found)
	s.date(found, now)
	covered := byPart(found)
	for _, problem := range s.parts.Problems() {
		if covered[problem.Part] == nil {
			found = append(found, problem)
		}
	}
	return found
}

func byPart(found Report) map[string]Report {
	parts := make(map[string]Report, len(found))
	for _, f := range found {
		parts[f.Part] = append(parts[f.Part], f)
	}
	return parts
}
