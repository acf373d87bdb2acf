package journey

import "slices"

// FlowLine is one line of a flow as a tree: a topic, an application that reads the topic above it, or a source connector.
type FlowLine struct {
	// Branches are the tree's lines before the text.
	Branches string
	// Edge leads to the topic or, for an application, is the first of its edges. For a topic at the top it has only To.
	Edge
	OfTopic bool
	// Again marks a topic whose readers are drawn further up.
	Again bool
	// Path tells the line from all others.
	Path string

	depth int
}

// FlowLines draws sorted edges as trees: from the source connectors, from the topics that no edge leads to, and then from one
// topic of each loop.
func FlowLines(edges []Edge) []FlowLine {
	d := flowDrawing{from: map[string][]Edge{}, drawn: map[string]bool{}}
	written := map[string]bool{}
	for _, e := range edges {
		d.from[e.From] = append(d.from[e.From], e)
		written[e.To] = written[e.To] || e.To != e.From
	}
	lines := d.readersOf("", "", 0)
	for _, inLoop := range []bool{false, true} {
		for _, e := range edges {
			if !d.drawn[e.From] && (!written[e.From] || inLoop) {
				lines = append(lines, FlowLine{Edge: Edge{To: e.From}, OfTopic: true, Path: e.From})
				lines = append(lines, d.readersOf(e.From, e.From, 1)...)
			}
		}
	}
	for top := 0; top < len(lines); {
		below := lines[top+1:]
		if next := slices.IndexFunc(below, func(l FlowLine) bool { return l.depth == 0 }); next >= 0 {
			below = below[:next]
		}
		for i, indent := range indentsOf(len(below), func(i int) int { return below[i].depth }) {
			below[i].Branches = indent.before + indent.fork("└ ")
		}
		top += 1 + len(below)
	}
	return lines
}

type flowDrawing struct {
	from  map[string][]Edge
	drawn map[string]bool
}

func (d flowDrawing) readersOf(topic, path string, depth int) (lines []FlowLine) {
	d.drawn[topic] = true
	for i, e := range d.from[topic] {
		via := path + " " + e.Writer()
		if i == 0 || d.from[topic][i-1].Via != e.Via {
			lines = append(lines, FlowLine{Edge: e, Path: via, depth: depth})
		}
		if e.To == "" {
			continue
		}
		line := FlowLine{Edge: e, OfTopic: true, Again: d.drawn[e.To] && len(d.from[e.To]) > 0, Path: via + " " + e.To, depth: depth + 1}
		lines = append(lines, line)
		if !d.drawn[e.To] {
			lines = append(lines, d.readersOf(e.To, line.Path, depth+2)...)
		}
	}
	return lines
}

// Writer names the application of an edge, as far as it is known.
func (e Edge) Writer() string {
	switch {
	case e.Via != Via{}:
		return e.Via.Label()
	case e.Link == ByMirror:
		return "(a mirror)"
	}
	return "(unknown)"
}
