package ui

import (
	"cmp"
	"slices"
	"strings"
)

// Column is one column of a table.
type Column[R any] struct {
	Title string
	// Cell is called for the rows in view, for the names of a short list, and for an export.
	Cell func(R) Text
	// Export, if set, is what is copied and saved in place of a cell that leaves something out.
	Export func(R) string
	// OnlyExported keeps the column off the screen. It needs no Cell.
	OnlyExported bool
	// Compare, if set, lets the user sort by the column.
	Compare func(a, b R) int
	// Numeric aligns right, and sorts the largest first.
	Numeric bool
	// Shrink is the width down to which it may be clipped on a narrow screen; 0 for never.
	Shrink int
	// Names has it abridged rather than clipped; see [Names.Abridge]. The selected row's is then also shown in full.
	Names bool
	// Optional columns are dropped, the highest number first, when shrinking is not enough.
	Optional int
	// Luxury has it dropped sooner than the row's name is cut. It suits a drawing.
	Luxury bool
	// Flash lights a cell up when it changes. It suits what changes seldom.
	Flash bool
	// Once leaves the cell empty in a row that continues the one above; see [Table.Continues].
	Once bool
}

// By makes a [Column.Compare] from a sort key.
func By[R any, K cmp.Ordered](key func(R) K) func(a, b R) int {
	return func(a, b R) int { return cmp.Compare(key(a), key(b)) }
}

// Table is a list with a cursor, a filter and sorting, all of which survive new
// rows. Only the rows in view are drawn, so their number does not matter.
type Table[R any] struct {
	Columns []Column[R]
	// ID identifies a row across refreshes.
	ID func(R) string
	// Words is what the filter searches; the ID by default.
	Words func(R) string
	// Problem, if set, lets the user see only the rows that have one.
	Problem func(R) bool
	// Akin, if set, picks the row for the cursor while none has the ID that it was on.
	Akin func(row R, id string) bool
	// Copy, if set, is what y copies in place of the row, for a row that is one thing such as a path.
	Copy func(R) string
	// Name, if set, is what Y copies.
	Name func(R) string
	// Command, if set, returns the arguments of the kwhere command that prints the table, without those that name the
	// cluster. Put "--" before names, which may start with a dash.
	Command func() []string
	// Caveats, if set, say what the rows lack. An export repeats them.
	Caveats func(width int) []Text
	// NamedBelow says that the screen itself shows the selected row's names in full.
	NamedBelow bool
	// Continues, if set, reports that a row is about the same thing as the one above.
	Continues func(above, row R) bool
	// Empty is shown when there are no rows at all.
	Empty Text
	// Blurred hides the cursor, while the focus is elsewhere.
	Blurred bool

	all          []R
	shown        []int // indexes into all, filtered and sorted
	cursor, top  int
	height       int
	followed     string // the ID that the cursor stays on
	filter       string
	onlyProblems bool
	centering    bool
	sortedBy     string // a column's title; empty for the rows' own order
	reversed     bool
	width        int
	widths       map[string]int
	marks        map[string]bool // by ID
	cells        map[cellID]cellHistory
}

// SetRows replaces the rows. The table keeps the slice and does not change it.
func (t *Table[R]) SetRows(rows []R) {
	t.all = rows
	t.arrange()
}

// SetLateRows is [Table.SetRows] for rows that bring the values for a sort that was just chosen.
// A cursor on the first row stays there, and does not follow that row down the list.
func (t *Table[R]) SetLateRows(rows []R) {
	if t.cursor == 0 {
		t.followed = ""
	}
	t.SetRows(rows)
}

// Rows returns all rows, whatever the filter.
func (t *Table[R]) Rows() []R { return t.all }

// Len counts the rows that pass the filter.
func (t *Table[R]) Len() int { return len(t.shown) }

// SortedBy is the title of the column that the user sorts by, or empty.
func (t *Table[R]) SortedBy() string { return t.sortedBy }

// OnlyProblems reports that the user has asked for only the rows with a problem.
func (t *Table[R]) OnlyProblems() bool { return t.onlyProblems }

// Selected returns the row under the cursor.
func (t *Table[R]) Selected() (row R, ok bool) {
	if len(t.shown) == 0 {
		return row, false
	}
	return t.all[t.shown[t.cursor]], true
}

// Select moves the cursor to a row, now or as soon as that appears.
func (t *Table[R]) Select(id string) {
	t.followed = id
	t.follow()
}

// Center scrolls the cursor to the middle, as soon as the table knows its height.
func (t *Table[R]) Center() { t.centering = true }

// InView returns the rows on screen, for polling only those.
func (t *Table[R]) InView() []R {
	t.scroll()
	rows := make([]R, 0, t.height)
	for _, i := range t.shown[t.top:min(t.top+t.height, len(t.shown))] {
		rows = append(rows, t.all[i])
	}
	return rows
}

func (t *Table[R]) arrange() {
	wanted := strings.Fields(strings.ToLower(t.filter))
	t.shown = t.shown[:0]
	for i, row := range t.all {
		if (!t.onlyProblems || t.Problem(row)) && t.matches(row, wanted) {
			t.shown = append(t.shown, i)
		}
	}
	if i := t.sortColumn(); i >= 0 {
		column, sign := t.Columns[i], 1
		if column.Numeric != t.reversed {
			sign = -1
		}
		slices.SortFunc(t.shown, func(a, b int) int { return cmp.Or(sign*column.Compare(t.all[a], t.all[b]), a-b) })
	}
	t.cursor = max(min(t.cursor, len(t.shown)-1), 0)
	t.follow()
}

func (t *Table[R]) matches(row R, wanted []string) bool {
	if len(wanted) == 0 {
		return true
	}
	words := t.ID
	if t.Words != nil {
		words = t.Words
	}
	text := strings.ToLower(words(row))
	return !slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(text, word) })
}

// follow keeps the cursor on the row that it was on, by ID, when the rows change.
func (t *Table[R]) follow() {
	row, ok := t.Selected()
	switch {
	case !ok || t.ID(row) == t.followed:
	case t.followed == "":
		t.followed = t.ID(row)
	default:
		i := slices.IndexFunc(t.shown, func(i int) bool { return t.ID(t.all[i]) == t.followed })
		if i < 0 && t.Akin != nil {
			i = slices.IndexFunc(t.shown, func(i int) bool { return t.Akin(t.all[i], t.followed) })
		}
		if i >= 0 {
			t.cursor = i
		}
	}
}

func (t *Table[R]) move(rows int) {
	t.cursor, t.followed = max(min(t.cursor+rows, len(t.shown)-1), 0), ""
	t.follow()
}

func (t *Table[R]) scroll() {
	if t.centering && t.height > 0 {
		t.top, t.centering = t.cursor-t.height/2, false
	}
	t.top = max(min(t.top, t.cursor, len(t.shown)-t.height), t.cursor-max(t.height, 1)+1, 0)
}

func (t *Table[R]) sortColumn() int {
	return slices.IndexFunc(t.Columns, func(c Column[R]) bool { return c.Compare != nil && c.Title == t.sortedBy })
}

// sortByNext steps through the sortable columns and the rows' own order.
func (t *Table[R]) sortByNext(step int) {
	titles := []string{""}
	for _, column := range t.Columns {
		if column.Compare != nil {
			titles = append(titles, column.Title)
		}
	}
	t.sortedBy = titles[(max(slices.Index(titles, t.sortedBy), 0)+step+len(titles))%len(titles)]
	t.reversed = false
	t.restart()
}

func (t *Table[R]) reverse() {
	t.reversed = !t.reversed
	t.restart()
}

// restart shows a new filter or order from its top.
func (t *Table[R]) restart() {
	t.cursor, t.followed = 0, ""
	t.arrange()
}

// Actions are the keys that every table has.
func (t *Table[R]) Actions(shell *Shell) []Action {
	var actions []Action
	if t.filter != "" || t.onlyProblems {
		actions = append(actions, Action{Keys: []string{"esc"}, Label: "show all", Run: func() {
			t.filter, t.onlyProblems = "", false
			t.arrange()
		}})
	} else if len(t.Marked()) > 0 {
		actions = append(actions, Action{Keys: []string{"esc"}, Label: "unmark", Help: "unmark all rows", Run: t.Unmark})
	}
	actions = append(actions, Action{
		Keys: []string{"/"}, Label: "filter", Help: "show only rows with these words",
		Run: func() { t.askFilter(shell) },
	})
	if t.Problem != nil {
		actions = append(actions, Action{Keys: []string{"!"}, Label: "problems", Help: "show only rows with a problem", Run: func() {
			t.onlyProblems = !t.onlyProblems
			t.restart()
		}})
	}
	if slices.ContainsFunc(t.Columns, func(c Column[R]) bool { return c.Compare != nil }) {
		actions = append(actions,
			Action{Keys: []string{">"}, Label: "sort", Help: "sort by the next column", Run: func() { t.sortByNext(1) }, Quiet: true},
			Action{
				Keys: []string{"<"}, Label: "sort back", Help: "sort by the previous column",
				Run: func() { t.sortByNext(-1) }, Quiet: true,
			},
			Action{Keys: []string{"~"}, Label: "reverse", Help: "reverse the sort", Run: t.reverse, Quiet: true})
	}
	actions = append(actions, Action{Keys: []string{" "}, Label: "mark", Help: "mark or unmark the row", Run: t.toggleMark, Quiet: true})
	return slices.Concat(actions, t.copyActions(shell), Movement(t.height-1, t.move))
}

func (t *Table[R]) askFilter(shell *Shell) {
	set := func(text string) {
		t.filter = text
		t.restart()
	}
	shell.Prompt(Prompt{
		Label: "/", Text: t.filter, History: "filter " + t.Columns[0].Title, Change: set, Cancel: func() { set("") }, Move: t.move,
	})
}
