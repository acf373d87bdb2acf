package topics

import (
	"slices"
	"strings"
	"time"

	"kwhere/internal/topics"
	"kwhere/ui"
	"kwhere/views/kit"
)

// rowsOfASmallScreen is about what the list shows at 80x24.
const rowsOfASmallScreen = 18

func (v *ListScreen) rows() []topicRow {
	rows := topics.Ranked(v.state.Value)
	if v.prefix != "" {
		rows = slices.DeleteFunc(rows, func(r topicRow) bool { return !strings.HasPrefix(r.Name, v.prefix) })
	}
	if v.folded {
		return topics.Fold(rows, rowsOfASmallScreen)
	}
	return rows
}

func (v *ListScreen) foldAction() ui.Action {
	action := kit.Do("z", "fold", "fold or unfold the topics that share a dotted prefix", func() {
		v.folded = !v.folded
		v.state.Invalidate()
		v.Update(time.Now())
	})
	if v.folded {
		action.Label = "unfold"
	}
	return action
}

func (v *ListScreen) openFold(fold topicRow) {
	inside := newTopicsScreen(v.Session, fold.Prefix())
	inside.Name, inside.folded = fold.Name, len(fold.Folded) > rowsOfASmallScreen
	inside.Table.Empty = ui.Dim("No topic starts with " + fold.Prefix() + " any more.")
	v.Shell.Push(inside)
}

// foldsWith leads the cursor from a topic to its fold, and from a fold to its first topic.
func foldsWith(r topicRow, id string) bool {
	prefix, wasFold := strings.CutSuffix(id, "*")
	return r.Folded != nil && strings.HasPrefix(id, r.Prefix()) || wasFold && strings.HasPrefix(r.Name, prefix)
}

// namesOf names the topics of the rows, and so those of a fold.
func namesOf(rows ...topicRow) (names []string) {
	for _, row := range rows {
		for _, topic := range row.Each() {
			names = append(names, topic.Name)
		}
	}
	return names
}
