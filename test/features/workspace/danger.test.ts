import * as fc from "fast-check";
import { expect, it } from "vitest";
import { readCommand } from "../../../src/features/workspace/danger.ts";

const whyHeld = (command, mode = "host") => readCommand(command, mode).danger?.reason;

/** Commands are separated by line breaks or by " · ". */
const commands = (table) => table.trim().split(/\n\s*| · /);

const DESTRUCTIVE = commands(String.raw`
  rm a · /bin/rm -rf a · \rm a · r''m a · "rm" a · $'\x72m' a · X=1 rm a · rmdir a · unlink a · shred a
  truncate -s 0 a · dd if=a of=b · mkfs.ext4 disk · rsync -a --delete-after a b · tar cf a.tar --remove-files b
  find . -delete · find . -name '*.o' -exec rm {} + · find . -exec echo {} \; -execdir /bin/rm {} \; · zip -m a b
  find . -exec ls {} + -delete · ls | xargs rm · xargs -0 -n 1 rm · xargs -I{} rm {} · env -u A B=1 rm a
  sudo -u me rm a · timeout -k 1 5 rm a · nice -n 5 nohup rm a · command rm a · busybox rm a · exec rm a
  npx -y rimraf a · pnpm exec rimraf a · uv run rm a · git push · git -C app -c a.b=c --no-pager push -f
  git --git-dir x push · git reset --hard · git reset --har HEAD · git clean -fd · git clean -f -e -n · git rm a
  git checkout . · git checkout -- a · git checkout main a · git checkout src/a.ts · git checkout -f main
  git restore a · git restore --staged --worktree a · git switch --discard-changes main · git branch -D a
  git stash drop · git stash clear · git tag -d v1 · git reflog expire --all · git worktree remove a
  npm publish · npm --registry x publish · yarn npm publish · cargo publish · docker system prune · gh repo delete a
  curl -X DELETE localhost/a · sqlite3 a.db 'DROP TABLE t'`);

const UNCERTAIN = commands(String.raw`
  eval ls · source a.sh · . a.sh · $X a · "$X" a · $(echo rm) a · r{m,} a · /bin/r? a · git $X · git "$(cat a)"
  git reset $MODE · git stash $X · find . $X · git nuke · git -c alias.status=push status · git rebase -x make main
  echo 'open · if true; then · echo $(if) · sh -c ls · bash -lc ls · bash -euo pipefail -c ls · cat a | sh
  cat a | bash -s x · bash < a · bash <(cat a) · bash /dev/stdin · bash -euo pipefail · python3.12 -c pass
  python - · python3 -W ignore · node -e 1 · node --eval=1 · node -r a -p 1 · perl -pe 1 a · ruby -e 1 · bun -e 1
  alias ls=rm · trap ls EXIT · env -S 'rm a' · env $X · xargs git · xargs env · xargs -I % % a · sudo -s
  xargs sh -c ls · find . -exec {} \; · awk '{ system($0) }' · awk '{ print $1 | "sh" }' · sed 's/a/b/e' a`);

const ORDINARY = commands(`
  ls -la · echo rm · grep -r rm . · echo 'rm -rf a; $(rm b)' · echo a > b · > a · cat a >> b · cp a b · mv a b
  sed -i 's/a/e/g' a · sed -n -e 1p a · tee a · mkdir -p a/b · touch rm · cat "$FILE" *.txt · X=1 · export A=$B
  [ -f a ] && cat a · [[ $a == b* ]] · for f in *.txt; do wc -l "$f"; done · echo $((1 + 2)) · ls # rm a
  find . -name '*.ts' | xargs grep rm · find "$dir" -name "$x" · find . -name -delete · xargs -I{} cp {} out
  find . -type f -exec grep -l rm {} + · xargs · env · env A=1 ls · timeout 5 npm test · command -v rm · time ls
  git add . · git commit -m 'rm push --hard' · git commit -m "$M" · git status · git -C "$D" log · git --version
  git -c core.pager=cat diff · git checkout main · git checkout -b fix/a main · git checkout v1.2.3 · git switch -c a
  git restore --staged a · git reset HEAD a · git clean -nd · git rm -r --cached a · git stash · git stash pop
  git stash push -m drop · git branch -a · git branch --format="$F" · git tag v1 · git clone a · git remote add a b
  npm test · npm install · npm run build · npx vitest run · node --test · node a.js -e · node --version · make test
  python3 -m pytest -c a · python a.py -c · python -mpytest · bash test.sh · ./test.sh · cargo test · uv run pytest
  tar xzf a.tgz · tar czf "$OUT" a · rsync -a a b · awk -F'|' '{ print $1 "|" $2 }' a · jq . a · constructor`);

const PLACES = [
  (inner) => `ls && ${inner}`,
  (inner) => `ls\n${inner}`,
  (inner) => `( ${inner}\n) &`,
  (inner) => `echo "$( ${inner}\n)"`,
  (inner) => `X=$( ${inner}\n)`,
  (inner) => `cat <( ${inner}\n)`,
  (inner) => `echo > \${X:-$( ${inner}\n)}`,
  (inner) => `f() { ${inner}\n}`,
  (inner) => `if false; then :; else ${inner}\nfi`,
  (inner) => `case a in a) ${inner}\n;; esac`,
];

it.each([...DESTRUCTIVE, ...UNCERTAIN])("holds %s", (command) => {
  expect(whyHeld(command)).toEqual(expect.any(String));
});

it.each(ORDINARY)("lets %s run", (command) => {
  expect(whyHeld(command)).toBeUndefined();
});

it("gives the same answer however deeply a command is nested", async () => {
  const nesting = fc.array(fc.constantFrom(...PLACES), { maxLength: 4 });
  const property = fc.property(fc.constantFrom(...DESTRUCTIVE, ...ORDINARY), nesting, (command, places) => {
    expect(whyHeld(places.reduce((inner, place) => place(inner), command))).toBe(whyHeld(command));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

it("reads backticks and open here-documents as code, and quoted ones as text", () => {
  expect(whyHeld("echo `rm a`")).toBe("rm deletes files");
  expect(whyHeld("cat <<E\n$(git push)\nE")).toBe("git push sends work elsewhere, which cannot be undone");
  expect(whyHeld("cat > a <<'E'\n$(rm a)\nrm b\nE")).toBeUndefined();
});

it("holds what is too long or too deep to check", () => {
  expect(whyHeld(`echo ${"a".repeat(100_000)}`)).toMatch(/too long/);
  expect(whyHeld(`${"env ".repeat(100)}ls`)).toMatch(/too deeply/);
  expect(whyHeld(`${"echo $(".repeat(5000)}ls${")".repeat(5000)}`)).toMatch(/too deeply|cannot be parsed/);
});

it("holds a deletion that is followed by any text at all", async () => {
  const noise = fc.string({ unit: fc.constantFrom(..."$(){}[]<>|&;'\"`\\ \n#a=!", "if ", "case ") });
  await fc.assert(
    fc.property(noise, (text) => void expect(whyHeld(`rm a\n${text}`)).toBeDefined()),
    { seed: 1, numRuns: 1000 },
  );
});

const CONFINED = commands(`
  python3 -c 'print(1)' · python3.12 - · node -e 1 · perl -pe 1 a · source .venv/bin/activate · . ./vars.sh
  bash -c 'ls | wc -l' · sh -euc "make test" · cat a | sh · eval "$(pyenv init -)" · timeout 5 bash -c ls
  "$VENV/bin/pip" list · sleep 9 & kill %1 · awk '{ system("ls") }' · xargs -n 1 sh -c 'echo $0' · trap 'echo bye' EXIT
  echo ls | bash · echo 'rm a' | python3 · bash run.sh <<< 'rm a' · python3 <<< 'rm = 1' · bun -e 1 · flock lock python3 -c 'print(1)'
  uv run --no-project --python 3.12 python -c 1 · uv run -m pytest · npx --prefix app tsc`);

const INSIDE_CODE = commands(String.raw`
  bash -c 'rm a' · sh -ec 'ls; git push' · eval rm a · eval "git push" · timeout 5 bash -o pipefail -c 'rm a'
  bash -c "sh -c 'rm a'" · find . -exec sh -c 'rm "$1"' _ {} \; · ls | xargs sh -c 'rm "$@"' · trap 'rm a' EXIT
  bash <<< 'rm a' · source /dev/stdin <<< 'rm a' · watch -n 1 rm a · flock lock rm a · flock lock -c 'rm a'
  echo 'rm a' | bash · printf 'ls\nrm a' | sh -s · cat <<< 'git push' | bash · "$DIR/rm" a · bash -c "$X" · python3 -c "$(rm a)" · flock lock sh -c 'rm a' · uv run --frozen rm a`);

it("holds no code that the sandbox confines", () => {
  const heredoc = "python3 - <<'END'\nimport os\nrm = 1\nEND";
  expect([...CONFINED, heredoc, ...ORDINARY].filter((command) => whyHeld(command, "sandbox"))).toEqual([]);
});

it("holds deleting and pushing in the sandbox, also inside shell code", () => {
  const heredoc = "bash <<'END'\nls\nrm a\nEND";
  expect([...DESTRUCTIVE, ...INSIDE_CODE, heredoc].filter((command) => !whyHeld(command, "sandbox"))).toEqual([]);
  expect(readCommand("bash -c 'rm a; git push'", "sandbox").danger.sends).toBe(true);
});
