package tui

const helpTitle = "Help"

// A hint without a key is a heading.
var help = []hint{
	{"", "Everywhere"},
	{"1-4  o t m c", "overview, traffic, metrics, the log of commands"},
	{"↑ ↓  k j", "move or scroll; also PgUp PgDn, Ctrl-U Ctrl-D, g G"},
	{"s  esc  q", "choose a server, go back, quit"},
	{"a", "show what an agent asks of you; y allows once, A always, C by a rule, S saves that, n refuses"},
	{"mouse", "click selects, a second click opens, the wheel scrolls"},
	{"", "Overview"},
	{"tab  ← →  h l", "move the focus between the panes, the text and the calls"},
	{"enter", "show the selected call's arguments and result"},
	{"f", "follow the agent again: its latest pane, live"},
	{"p r  P R", "pause or resume the input of agents to the selected pane, or to all"},
	{"● ○ ✗", "a pane that is followed, not followed, dead"},
	{"", "Log"},
	{"tab  f", "move the focus to the output and back; show only failures"},
	{"", "Traffic"},
	{"space  p", "pause or resume; moving up pauses too"},
	{"f", "filter: show the lines with every word; !word hides"},
	{"/  n  N", "search, then go to the older or the newer match"},
	{"enter", "show the whole line"},
	{"→ ← • » ◆", "command, reply, notification, output, connection"},
}

func (m *model) toggleHelp() {
	if m.pager != nil && m.pager.title == helpTitle {
		m.pager = nil
		return
	}
	m.pager = m.newPager(helpTitle, writeHelp)
}

func writeHelp(width int) (rows []line) {
	const keyColumn = 17
	for i, h := range help {
		if h.key == "" {
			if i > 0 {
				rows = append(rows, nil)
			}
			rows = append(rows, text(strong, h.does))
			continue
		}
		key := text(accent, "  "+h.key)
		for _, row := range paragraph(plain, h.does, width-keyColumn) {
			rows, key = append(rows, join(key.fit(keyColumn), row)), nil
		}
	}
	return rows
}
