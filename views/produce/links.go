// Package produce is the producer console.
package produce

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Writing(kit.Keyed("P", "produce", "send records by hand, and watch their batches")), open),
	kit.Offer(kit.Changing(".", "last sent", "open the producer console with the record that you last sent to the topic"), sendLast),
	kit.Offer(kit.Writing(kit.Keyed("e", "send again", "edit the record in the producer console, and send it again")), sendAgain),
	kit.Named("stop sending", "end the producer console's burst or steady stream", stopSending),
	kit.Named("history clear", "delete what was typed in consoles, searches and prompts", clearHistory).Needing(needsHistory),
	kit.Named("history off", "store nothing that is typed from now on",
		keepHistory(false, "no history is stored from now on; :history clear deletes what there is")).Needing(needsHistory),
	kit.Named("history on", "store what is typed, for the next run", keepHistory(true, "the history is on")).Needing(needsHistory),
}

func needsHistory(s *kit.Session) string {
	if s.Settings.Demo && s.Settings.State == "" {
		return "the demo stores no history"
	}
	return ""
}
