package replay

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"kwhere/internal/config/atomicfile"
	"kwhere/internal/config/userstate"
	"kwhere/kafka/record"
)

// A progress file is lines of JSON: a heading, and then entries, which are appended while a replay runs.
// A round of records is entered and synced before any of it is sent, and its outcome afterwards. So after a crash
// every record is known to be sent, known not to be, or in the last round. The file holds hashes, and no content.

const (
	progressVersion = 1
	// A finished replay is forgotten only once it is older than minAge and later ones have sent minRemembered records.
	// Age alone would have a daily replay send the letters again that their topic keeps for longer.
	minAge, minRemembered = 30 * 24 * time.Hour, 1_000_000
)

type heading struct {
	Version int    `json:"version"`
	Cluster string `json:"cluster"`
	Topic   string `json:"topic"`
	Into    string `json:"into"`
}

type entry struct {
	Round *round `json:"round,omitempty"`
	// Sent and Unsent settle records of the round.
	Sent     []string  `json:"sent,omitempty"`
	Unsent   []string  `json:"unsent,omitempty"`
	Finished *finished `json:"finished,omitempty"`
}

// round is records that may be on their way. All carry its timestamp.
type round struct {
	Timestamp int64    `json:"timestamp"`
	Targets   []target `json:"targets"`
}

// target is a round's records for one partition, in the order of sending. None can lie below From.
type target struct {
	Topic     string     `json:"topic"`
	TopicID   string     `json:"topic_id"`
	Partition int32      `json:"partition"`
	From      int64      `json:"from"`
	Records   []inFlight `json:"records"`
}

type inFlight struct {
	ID      string `json:"id"`
	Content string `json:"content"`
	// sent is set once it is known to have arrived. It stays in its round, since its copy must not be taken for its twin's.
	sent bool
}

// inDoubt returns the records whose outcome is not known.
func (t target) inDoubt() []inFlight {
	return slices.DeleteFunc(slices.Clone(t.Records), func(r inFlight) bool { return r.sent })
}

// finished is the records of a replay that came to its end. Recipe stands for its edit and its choice of headers.
type finished struct {
	Recipe string   `json:"recipe"`
	At     int64    `json:"at"`
	IDs    []string `json:"ids"`
}

// progress is what has been replayed of one topic, to one destination.
type progress struct {
	heading
	path string // empty if nothing is stored
	read []byte // the file when it was loaded

	round round
	// sent has the records that unfinished replays have sent.
	sent     map[string]bool
	finished []finished
}

// hash takes each part with its length, so that neither null and empty nor two ways to split are the same.
func hash(parts ...[]byte) string {
	h := sha256.New()
	for _, part := range parts {
		length := int64(len(part))
		if part == nil {
			length = -1
		}
		h.Write(binary.BigEndian.AppendUint64(nil, uint64(length)))
		h.Write(part)
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}

func contentHash(r *record.Record) string {
	parts := [][]byte{r.Key, r.Value}
	for _, h := range r.Headers {
		parts = append(parts, append([]byte{}, h.Key...), h.Value)
	}
	return hash(parts...)
}

func loadProgress(folder userstate.Folder, h heading) (*progress, error) {
	h.Version = progressVersion
	p := &progress{heading: h, sent: map[string]bool{}}
	if folder == "" {
		return p, nil
	}
	p.path = filepath.Join(string(folder), "replays", hash(fmt.Appendf(nil, "%q %q %q", h.Cluster, h.Topic, h.Into))+".jsonl")
	if _, err := os.Stat(p.path); errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	unlock, err := p.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	p.read, err = os.ReadFile(p.path)
	if err != nil {
		return nil, fmt.Errorf("cannot tell what was replayed before: %w", err)
	}
	return p, p.parse(p.read)
}

func (p *progress) parse(text []byte) error {
	damaged := func(line int) error {
		return fmt.Errorf("line %d of %s is damaged, so kwhere cannot tell what was replayed before: "+
			"delete the file to replay all records afresh", line, p.path)
	}
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	var h heading
	switch err := json.Unmarshal(first, &h); {
	case h.Version > progressVersion:
		return fmt.Errorf("%s has version %d, and this kwhere reads up to %d: upgrade it", p.path, h.Version, progressVersion)
	case err != nil || h.Version < 1:
		return damaged(1)
	}
	number := 1
	for line := range bytes.Lines(rest) {
		number++
		var e entry
		switch err := json.Unmarshal(line, &e); {
		case err == nil:
			p.enter(e)
		case bytes.HasSuffix(line, []byte("\n")): // a last line without one was cut by a crash, before anything relied on it
			return damaged(number)
		}
	}
	return nil
}

func (p *progress) enter(e entry) {
	if e.Round != nil {
		p.round = *e.Round
	}
	if e.Finished != nil {
		p.finished = append(p.finished, *e.Finished)
	}
	arrived := map[string]bool{}
	for _, id := range e.Sent {
		p.sent[id], arrived[id] = true, true
	}
	for _, id := range e.Unsent {
		arrived[id] = false
	}
	var open []target
	for _, t := range p.round.Targets {
		var kept []inFlight
		for _, r := range t.Records {
			if sent, settled := arrived[r.ID]; sent || !settled {
				r.sent = r.sent || sent
				kept = append(kept, r)
			}
		}
		t.Records = kept
		if len(t.inDoubt()) > 0 {
			open = append(open, t)
		}
	}
	p.round.Targets = open
}

// lock keeps two replays from sending the same records. It ends with the process.
func (p *progress) lock() (unlock func(), err error) {
	if p.path == "" {
		return func() {}, nil
	}
	if err := os.MkdirAll(filepath.Dir(p.path), 0o700); err != nil {
		return nil, unsaved(err)
	}
	file := flock.New(p.path + ".lock")
	switch locked, err := file.TryLock(); {
	case err != nil:
		return nil, unsaved(err)
	case !locked:
		return nil, fmt.Errorf("another kwhere is replaying %s: wait for its end", p.Topic)
	}
	return func() { _ = file.Unlock() }, nil
}

func unsaved(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot keep the replay's progress (XDG_STATE_HOME chooses the folder): %w", err)
}

func (p *progress) unchanged() bool {
	now, _ := os.ReadFile(p.path)
	return bytes.Equal(now, p.read)
}

// rewrite replaces the file with the least that says the same. Its round must be settled.
func (p *progress) rewrite() error {
	if p.path == "" {
		return nil
	}
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	err := lines.Encode(p.heading)
	for _, f := range worthKeeping(p.finished) {
		if len(f.IDs) > 0 {
			err = cmp.Or(err, lines.Encode(entry{Finished: &f}))
		}
	}
	err = cmp.Or(err, lines.Encode(entry{Sent: slices.Sorted(maps.Keys(p.sent))}))
	if err == nil {
		err = atomicfile.ReplaceDurably(p.path, text.Bytes())
	}
	return unsaved(err)
}

func worthKeeping(all []finished) []finished {
	later := 0
	for i, f := range slices.Backward(all) {
		if later >= minRemembered && time.Since(time.UnixMilli(f.At)) > minAge {
			return all[i+1:]
		}
		later += len(f.IDs)
	}
	return all
}

// append returns once the entry is on disk.
func (p *progress) append(e entry) error {
	p.enter(e)
	if p.path == "" {
		return nil
	}
	file, err := os.OpenFile(p.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return unsaved(err)
	}
	return unsaved(errors.Join(json.NewEncoder(file).Encode(e), file.Sync(), file.Close()))
}

// finishedWith has the records that finished replays have sent, and says of each whether one had this recipe.
func (p *progress) finishedWith(recipe string) map[string]bool {
	ids := map[string]bool{}
	for _, f := range p.finished {
		for _, id := range f.IDs {
			ids[id] = ids[id] || f.Recipe == recipe
		}
	}
	return ids
}

// forget has records count as never replayed with a recipe, so that a repeat of them that is interrupted can go on.
func (p *progress) forget(recipe string, ids map[string]bool) {
	for i, f := range p.finished {
		if f.Recipe == recipe {
			p.finished[i].IDs = slices.DeleteFunc(f.IDs, func(id string) bool { return ids[id] })
		}
	}
}

// finish enters that a replay of some records has come to its end.
func (p *progress) finish(recipe string, items []*item) error {
	f := finished{Recipe: recipe, At: time.Now().UnixMilli()}
	for _, it := range items {
		if p.sent[it.id] {
			delete(p.sent, it.id)
			f.IDs = append(f.IDs, it.id)
		}
	}
	p.finished = append(p.finished, f)
	return p.rewrite()
}
