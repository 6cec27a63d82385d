package shell

import "testing"

func TestWhichCommandsOpenAnotherShell(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"ssh box", "cd x && ssh -p 22 -i key me@box", "ssh box -t tmux", "ssh box bash", "sudo -i", "sudo -u app -s", "sudo su - app",
			"bash", "env A=1 zsh -l", "docker exec -it db sh", "docker compose exec web bash", "kubectl exec -it pod -- sh",
			"nix develop", "poetry shell",
		},
		false: {
			"ssh box uptime", "ssh -N -L 80:x:80 box", "ssh -V", "sudo make install", "sudo -u app ls", "bash build.sh", "bash -c ls",
			"docker exec db ls", "docker run -d -it app", "docker compose exec -T web ls", "su -c ls app", "echo ssh box",
		},
	} {
		for _, command := range commands {
			if OpensShell(command) != want {
				t.Errorf("%q: want %v", command, want)
			}
		}
	}
}
