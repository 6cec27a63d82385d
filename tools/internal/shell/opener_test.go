package shell

import "testing"

func TestOnlyAShellIsIntroduced(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"ssh box", "ssh -J jump -t box 'cd /srv && exec bash -l'", "ssh -t box sudo -i", "su - app", "nix-shell -p go",
			"ssh -t box 'cd /srv; exec $SHELL -l'", `ssh -t box "exec ${SHELL:-sh}"`, `"$SHELL"`,
			"docker run --rm -it -v a:/b --name x ubuntu", "podman exec -it -u root --workdir /x db /bin/ash",
			"docker -H far compose -f x.yml exec web bash", "kubectl -n prod exec -it pod -c app -- sh",
			"kubectl run -i --tty --image=busybox x -- sh", "docker run -it --entrypoint bash postgres",
		},
		false: {
			"ssh db psql", "ssh -t db psql", "ssh -T git@host", "ssh box -t tmux", "docker exec -it db psql -U bash", "fish",
			"$SHELL -c psql", "ssh -t box '$EDITOR'", "echo $SHELL",
			"docker run -it --entrypoint=psql postgres", "docker run --rm -it python:3 python", "docker attach db",
			"kubectl exec -it pod -- python", "docker exec -it db sh -c psql", "mosh box", "ssh box <script", "ssh box &",
		},
	} {
		for _, command := range commands {
			if _, _, onlyShell := TerminalUse(command); onlyShell != want {
				t.Errorf("%q: want %v", command, want)
			}
		}
	}
}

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
