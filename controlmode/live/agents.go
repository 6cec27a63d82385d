package live

import "strings"

// AgentsSocket is the socket of the tmux server that holds the agents' own shells and jobs.
const AgentsSocket = "agents"

// agentsLetter follows the sigil of an id on that server, as in %a3, so that it cannot be taken for one of the person's.
const agentsLetter = "a"

// AgentsID writes one of tmux's ids as an id on the agents' server. Any other text is returned as it is.
func AgentsID(id string) string {
	if id == "" || !strings.Contains("%@$", id[:1]) || !isID(id, id[0]) {
		return id
	}
	return id[:1] + agentsLetter + id[1:]
}

// SplitID undoes AgentsID, and reports whether the id was one on the agents' server.
func SplitID(id string) (plain string, onAgents bool) {
	if len(id) > 2 && id[1:2] == agentsLetter && AgentsID(id[:1]+id[2:]) == id {
		return id[:1] + id[2:], true
	}
	return id, false
}
