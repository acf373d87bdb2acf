package produce

import (
	"slices"
	"strings"

	"kwhere/internal/console"
	"kwhere/internal/text/human"
	"kwhere/ui"
	"kwhere/views/kit"
)

// topicChoice is the topic's field. Each topic has its own console, so choosing another moves the record there.
type topicChoice struct {
	input   ui.Input
	matches []string
	chosen  int
}

func (c *topicChoice) typed() string { return strings.TrimSpace(c.input.Value()) }

func (c *topicChoice) isEdited(topic string) bool { return c.typed() != topic }

// match lists the topics that have every word that was typed. One of exactly that name is first, and then those that start so.
func (c *topicChoice) match(s *kit.Session) {
	var others []string
	c.matches, c.chosen = nil, 0
	for _, topic := range s.Live.State.Latest().Value.Topics {
		switch name := topic.Name; {
		case strings.HasPrefix(name, "__") && name != c.typed():
		case strings.HasPrefix(name, c.typed()):
			c.matches = append(c.matches, name)
		case hasWords(name, c.typed()):
			others = append(others, name)
		}
	}
	slices.Sort(c.matches)
	c.matches = append(c.matches, others...)
}

func hasWords(text, words string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(words)), func(word string) bool { return !strings.Contains(text, word) })
}

func (c *topicChoice) matchLines(width int) (lines []ui.Text) {
	const height = 5
	indent := ui.Space(formLabelWidth)
	if len(c.matches) == 0 {
		return []ui.Text{ui.Cat(indent, ui.Warning("no topic that you can see has such a name")), nil}
	}
	first := max(c.chosen-height+1, 0)
	for i := first; i < min(first+height, len(c.matches)); i++ {
		name := ui.Plain(c.matches[i]).Abridge(width - formLabelWidth - 2)
		lines = append(lines, ui.Cat(indent, ui.Row(width-formLabelWidth, name, i == c.chosen)))
	}
	if rest := len(c.matches) - first - height; rest > 0 {
		lines = append(lines, ui.Cat(indent, ui.Dim("  and "+human.Count(rest)+" more")))
	}
	return lines
}

// topicActions take the place of all others while a name is being typed, so that nothing is sent to the topic before.
func (v *Screen) topicActions() []ui.Action {
	c := &v.destination
	move := func(by int) func() { return func() { c.chosen = max(min(c.chosen+by, len(c.matches)-1), 0) } }
	return []ui.Action{
		{Keys: []string{"enter", "tab"}, Label: "choose", Help: "move the record to this topic; nothing is sent yet", Run: v.chooseTopic},
		kit.Do("down", "next match", "", move(1)), kit.Quiet(kit.Do("up", "previous match", "", move(-1))),
		kit.Do("esc", "keep the topic", "", func() { v.setFocus(topicField) }),
	}
}

// chooseTopic also takes a name that is not listed: the list may be late, and the route says if there is no such topic.
func (v *Screen) chooseTopic() {
	c := &v.destination
	topic := c.typed()
	if len(c.matches) > 0 {
		topic = c.matches[c.chosen]
	}
	v.setFocus(topicField)
	if topic == "" || topic == v.topic {
		return
	}
	d := v.form.Draft
	if d.Original != nil {
		d.Original, d.Origin = nil, "a copy from "+v.topic // a partition's number means nothing in another topic
	}
	v.moveTo(topic, d, console.Key)
}

// moveTo shows a topic's console in place of this one, with a draft.
func (v *Screen) moveTo(topic string, d console.Draft, focus console.Field) {
	target := v.sender.screenFor(topic)
	v.Shell.Replace(target)
	target.take(d, focus)
}
