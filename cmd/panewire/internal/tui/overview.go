package tui

import "github.com/panewire/panewire/cmd/panewire/internal/debugsock"

type focus int

const (
	onTree focus = iota
	onText
	onCalls
	focuses
)

// overview shows the tree, the selected pane and the calls together.
type overview struct {
	*serverView
	tree  treePanel
	text  textPanel
	list  callsPanel
	focus focus

	treeWidth, upperHeight int
}

func newOverview(w *serverView) *overview {
	return &overview{
		serverView: w, tree: treePanel{serverView: w}, text: textPanel{serverView: w}, list: callsPanel{serverView: w},
	}
}

func (o *overview) arrange(width, height int) {
	o.treeWidth = clamp(width/4, min(27, width*2/5), 42)
	o.upperHeight = height - clamp(height*3/10+2, 5, 16)
	o.tree.arrange(o.upperHeight - panelRows)
	o.list.arrange(height - o.upperHeight - panelRows)
	var ref debugsock.PaneRef
	if row := o.tree.selectedRow(); row != nil {
		ref = row.ref()
	}
	o.text.arrange(ref, width-o.treeWidth-panelColumns, o.upperHeight-panelRows)
}

func (o *overview) draw(width, height int) []line {
	upper := beside(
		o.tree.panel(o.treeWidth-panelColumns, o.focus == onTree).draw(o.treeWidth, o.upperHeight),
		o.text.panel(o.tree.selectedRow(), o.focus == onText).draw(width-o.treeWidth, o.upperHeight))
	return append(upper, o.list.panel(width-panelColumns, o.focus == onCalls).draw(width, height-o.upperHeight)...)
}

func (o *overview) hints() []hint {
	hints := []hint{
		{"↑↓", [focuses]string{"pane", "scroll", "call"}[o.focus]}, {"tab", "focus"}, {"enter", "open call"},
	}
	if o.tree.pinned || o.text.want.History {
		hints = append(hints, hint{"f", "follow the agent"})
	}
	return append(hints, hint{"s", "servers"}, hint{"p", "pause agents"})
}

func (o *overview) press(key string) bool {
	switch key {
	case "tab", "right", "l":
		o.focus = (o.focus + 1) % focuses
	case "shift+tab", "left", "h":
		o.focus = (o.focus + focuses - 1) % focuses
	case "enter":
		o.list.open()
	case "f":
		o.tree.pinned, o.list.chosen, o.text.back = false, 0, 0
		o.tree.rebuild()
	default:
		rows := motion(key, [focuses]int{o.tree.height, o.text.height, o.list.height}[o.focus])
		o.move(o.focus, rows)
		return rows != 0 || o.pressPause(key)
	}
	return true
}

func (o *overview) move(in focus, rows int) {
	switch {
	case rows == 0:
	case in == onTree:
		o.tree.move(rows)
	case in == onText:
		o.text.scroll(rows)
		o.tree.pinned = o.tree.pinned || o.text.back > 0 // or the next call would take the page away
	default:
		o.list.move(rows)
	}
}

func (o *overview) panelAt(x, y int) focus {
	switch {
	case y >= o.upperHeight:
		return onCalls
	case x >= o.treeWidth:
		return onText
	}
	return onTree
}

func (o *overview) click(x, y int) {
	again := o.focus == onCalls
	switch o.focus = o.panelAt(x, y); o.focus {
	case onTree:
		o.tree.click(y)
	case onCalls:
		o.list.click(y-o.upperHeight, again)
	}
}

func (o *overview) wheel(x, y, rows int) {
	in := o.panelAt(x, y)
	if in != onText {
		rows = clamp(rows, -1, 1)
	}
	o.move(in, rows)
}
