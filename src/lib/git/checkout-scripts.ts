// Bash for a checkout, on top of the functions in confined.ts. It must also run in the bash 3.2 of macOS.

/** Makes do with whatever is left of .git. If HEAD is lost or unrelated, the files count as changes to `$base`. */
const OPEN = `
if [ -L .git ] || [ ! -d .git ]; then rm -f .git; fi
[ -e .git/config ] || { rm -f .git/*.lock; git init -q --template=; }
mkdir -p .git/objects/info .git/refs .git/info
borrowed=.git/objects/info/alternates
[ "$(cat $borrowed 2>/dev/null)" = "$objects" ] || { rm -f $borrowed; printf '%s\\n' "$objects" >$borrowed; }
# People's attachments are put in received/.
[ -f .git/info/exclude ] || { rm -rf .git/info/exclude; echo '/received/*/' >.git/info/exclude; }
borrow
cp .git/info/exclude "$own/info"
if ! git merge-base HEAD "$base" >/dev/null 2>&1; then
  rm -f "$own/HEAD" "$own/index" "$own/MERGE_HEAD"
  echo "$base" >"$own/HEAD"
fi
# An index that is damaged, or that tells git to overlook files, is made anew.
if [ ! -f "$own/index" ] || ! git ls-files -v >"$own/list" 2>/dev/null || grep -q '^[a-zS]' "$own/list"; then
  rm -f "$own/index"
  git read-tree HEAD
  git update-index -q --refresh || true
fi
`;

export const CREATE = `
rm -rf .git
git init -q --template= --initial-branch="$branch"
mkdir -p "$(dirname ".git/refs/heads/$branch")"
echo "$base" >".git/refs/heads/$branch"
${OPEN}
git -c checkout.workers=0 reset -q --hard
git clean -qffd
give_back
`;

/** Takes back changes to tracked files, and has git ignore the new ones. */
export const DISOWN = `
${OPEN}
unlock
git reset -q --hard
# File by file, so that work in the same folders still counts. Git is slow with very many patterns.
whole=
[ $(git ls-files --others --exclude-standard | wc -l) -le 1000 ] || whole='--directory --no-empty-directory'
git ls-files -z --others --exclude-standard $whole |
  tr '\\n\\0' '?\\n' | sed 's/[[*\\\\ ]/\\\\&/g; s|^|/|' >>.git/info/exclude
give_back
`;

export const LIST_IGNORED = `
${OPEN}
git ls-files -z --others --ignored --exclude-standard --directory >"$io.out"
`;

/** Adding such a file as git left it would silently undo the other side. */
const REFUSE_UNSEEN_CONFLICTS = `
git diff-files -z --name-only --diff-filter=U >"$own/list"
while IFS= read -r -d '' path; do
  ours=$(git rev-parse -q --verify ":2:$path" || true)
  theirs=$(git rev-parse -q --verify ":3:$path" || true)
  [ -f "$path" ] && [ "$(git hash-object -- "$path")" = "\${ours:-$theirs}" ] || continue
  if [ -z "$ours" -o -z "$theirs" ] || [[ $(git diff --numstat "$ours" "$theirs") = -* ]]; then
    refuse "The conflict in $path is not settled: it is binary, or one side has deleted it." "Choose with git checkout --ours or --theirs and git add, or with git rm."
  fi
done <"$own/list"
`;

/** Git would store a repository inside this one as a bare pointer. With an entry below it, it is a folder like any other. */
const TAKE_IN_NESTED = `
as_folder() {
  git update-index --force-remove -- "$1"
  git update-index --add --cacheinfo 100644 "$(git hash-object -w --stdin </dev/null)" "$1/.roundtable-placeholder"
}
is_untouched() (
  unset GIT_DIR GIT_WORK_TREE
  [ -e "$1/.git" ] && cd "./$1" && changes=$(git status --porcelain && git rev-list -1 HEAD --not --remotes --tags) && [ -z "$changes" ]
)
git ls-files --stage -z >"$own/list"
if grep -aq '160000 ' "$own/list"; then
  submodules=$'\\n'$(git config -z -f .gitmodules --get-regexp '\\.path$' | tr '\\0' '\\n' || true)$'\\n'
  while IFS= read -r -d '' entry; do
    [[ $entry = 160000* ]] || continue
    path=\${entry#*$'\\t'}
    [ -d "$path" ] && [ -n "$(ls -A "./$path")" ] || continue
    if [[ $submodules = *$'\\n'"$path"$'\\n'* ]]; then
      if is_untouched "$path"; then continue; fi
      [ -z "$strict" ] || refuse "The submodule $path has changes, which a commit here cannot hold." "Take them back, or move them out of it."
    fi
    as_folder "$path"
  done <"$own/list"
fi
for depth in 1 2 3 4 5 6 7 8; do
  git ls-files --others --exclude-standard -z >"$own/list"
  found=
  while IFS= read -r -d '' path; do
    if [[ $path = */ ]]; then as_folder "\${path%/}"; found=$path; fi
  done <"$own/list"
  [ -n "$found" ] || break
done
[ -z "$found" ] || refuse "$found is a repository deep inside others." "Delete its .git."
`;

/** Changes neither the files, nor the index, nor any ref. */
export const SAVE = `
${OPEN}
if [ -n "$strict" ] && [ -d .git/rebase-merge -o -d .git/rebase-apply -o -d .git/sequencer ]; then
  refuse "A rebase or a cherry-pick is half done, so some commits would be lost." "Finish it with --continue, or end it with --abort."
fi
if [ "$(git config -f .git/config --type=bool core.sparseCheckout 2>/dev/null || git config -f .git/config.worktree --type=bool core.sparseCheckout 2>/dev/null)" = true ]; then
  refuse "The checkout is sparse, so the files that it leaves out would be deleted." "Run git sparse-checkout disable."
fi
if [ -n "$strict" ]; then ${REFUSE_UNSEEN_CONFLICTS} fi
# A merge that is not settled must not pass for one, or its conflicts would never come up again.
[ -n "$strict" ] || [ -z "$(git ls-files --unmerged)" ] || rm -f "$own/MERGE_HEAD"
${TAKE_IN_NESTED}
# Without this, add stores a copy of each unchanged file whose time it cannot trust.
git update-index -q --unmerged --refresh >/dev/null || true
git add --all
tree=$(git write-tree)
commit=$(git rev-parse HEAD)
merged=
# With $base as a parent, whatever a reset or an amend took away counts as deleted.
for other in "$base" $(cat "$own/MERGE_HEAD" 2>/dev/null); do
  git merge-base --is-ancestor "$other" HEAD || merged="$merged -p $other"
done
if [ -n "$merged" ] || [ "$tree" != "$(git rev-parse 'HEAD^{tree}')" ]; then
  commit=$(git commit-tree "$tree" -p HEAD $merged <"$io")
fi
if [ -n "$strict" ]; then
  for aside in $(git for-each-ref --format='%(refname:short)' --no-merged "$commit" refs/heads refs/stash); do
    git merge-base "$aside" "$base" >/dev/null || continue
    refuse "Any work that is only in $aside would be lost." "Bring it in, or drop it with git stash drop or git branch -D."
  done
fi
send "$commit" "$base"
`;

/** `$how` is mixed or hard. */
export const RESET = `
${OPEN}
unlock
git reset -q "--$how" "$commit" --
if [ "$how" = hard ]; then git clean -qffd; fi
give_back
rm -rf .git/{rebase-merge,rebase-apply,sequencer,CHERRY_PICK_HEAD,REVERT_HEAD,MERGE_MODE,roundtable-merging}
`;

const LIST_CONFLICTS = `git diff-files -z --name-only --diff-filter=U`;

/** Answers "begun" and the conflicts if that merge is under way. One that a kill cut off is taken back. */
export const RESUME_MERGE = `
${OPEN}
if [ "$(cat "$own/MERGE_HEAD" 2>/dev/null)" = "$commit" ]; then
  { printf 'begun\\0'; ${LIST_CONFLICTS}; } >"$io.out"
elif [ -e .git/roundtable-merging ]; then
  unlock
  git reset -q --hard
  git clean -qffd
  give_back
fi
rm -f .git/roundtable-merging
`;

export const MERGE = `
${OPEN}
: >.git/roundtable-merging
git merge -q --no-commit --no-ff "$commit" || [ -f "$own/MERGE_HEAD" ]
give_back
rm .git/roundtable-merging
${LIST_CONFLICTS} >"$io.out"
`;

/** Some tools leave folders that are read-only. */
export const EMPTY = `
find . -mindepth 1 -delete 2>/dev/null || { chmod -R u+rwX .; find . -mindepth 1 -delete; }
`;
