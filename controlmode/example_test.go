package controlmode_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// This starts a private tmux server, types into a pane and waits for its output.
func Example() {
	dir, err := os.MkdirTemp("/tmp", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	var output controlmode.Bus[string]
	sub := output.Subscribe(64)
	defer sub.Close()

	ctx := context.Background()
	tmux := exec.Command("tmux", "-u", "-S", dir+"/socket", "-f", "/dev/null", "-C", "new-session", "tr", "a-z", "A-Z")
	conn, err := controlmode.Start(ctx, tmux, controlmode.Options{
		OnEvent: func(event controlmode.Event) {
			switch e := event.(type) {
			case *controlmode.Output:
				output.Publish(string(e.Data))
			case *controlmode.Notification:
				if e.Kind == controlmode.Exit {
					output.Close()
				}
			}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = conn.Close() }()

	if _, err := conn.Do(ctx, controlmode.Cmd("send-keys", "-l", "--", "hello; $tmux\n")); err != nil {
		log.Fatal(err)
	}
	for seen := ""; !strings.Contains(seen, "TMUX"); {
		text, _, err := sub.Next(ctx)
		if err != nil {
			log.Fatal(err)
		}
		seen += text
	}

	reply, err := conn.Do(ctx, controlmode.Cmd("capture-pane", "-p"), controlmode.Cmd("kill-server"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Lines()[1])
	// Output: HELLO; $TMUX
}

func ExampleLine() {
	line, _ := controlmode.Line(
		controlmode.Cmd("send-keys", "-t", "%1", "-l", "--", "echo $HOME;\n"),
		controlmode.Cmd("rename-window", "--", controlmode.EscapeFormat("#1")),
	)
	fmt.Println(line)
	// Output: send-key -t %1 -l -- "echo \$HOME;\012" ; rename-windo -- "#{a:35}1"
}

func ExampleSplitFields() {
	// A line from: list-windows -F "#{window_id}\t" + Field("window_name")
	fmt.Printf("%q\n", controlmode.SplitFields("@1\ttwo!nlines!e"))
	// Output: ["@1" "two\nlines!"]
}

func ExampleParser() {
	parser := controlmode.Parser{OnEvent: func(event controlmode.Event) {
		switch e := event.(type) {
		case *controlmode.Output:
			fmt.Printf("%s wrote %q\n", e.Pane, e.Data)
		case *controlmode.Notification:
			fmt.Println(e.Window, "is now", e.Text)
		}
	}}
	_, _ = io.Copy(&parser, strings.NewReader("%output %1 hi\\015\\012\n%window-renamed @2 build\n"))
	// Output:
	// %1 wrote "hi\r\n"
	// @2 is now build
}

func ExampleBus() {
	var bus controlmode.Bus[string]
	sub := bus.Subscribe(1)
	defer sub.Close()
	bus.Publish("first")
	bus.Publish("second")
	fmt.Println(sub.Next(context.Background()))
	// Output: second 1 <nil>
}

func ExampleVersion_AtLeast() {
	v, _ := controlmode.ParseVersion("tmux 3.3a")
	fmt.Println(v.AtLeast("3.3"), v.AtLeast("3.4"))
	// Output: true false
}

func ExampleLayoutSizes() {
	fmt.Println(controlmode.LayoutSizes("b25d,80x24,0,0,0"))
	// Output: map[%0:{80 24}] <nil>
}
