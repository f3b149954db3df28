# shellcheck shell=bash
# bash completion for sweepctl. It asks no daemon, since that could start one.

_sweepctl() {
  local current=${COMP_WORDS[COMP_CWORD]} command="" previous="" word words=""
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case $previous:$command:$word in
      --on:* | *:*:*/* | *:*:-*) ;;
      *::* | *:env:*) command+=${command:+ }$word ;;
    esac
    previous=$word
  done
  if [[ $current == -* ]]; then
    case $command in
      "") words="--version" ;;
      check | run | submit) words="--set --var --only --job --cell --label --key --fail-on-regression --allow-undecided --max-loss"
        words+=" --priority --upload --group --cancel-in-progress --matrix --explain --history"
        [[ $command != run ]] || words+=" --commits --steps"
        [[ $command != check ]] || words+=" --extract" ;;
      ab) words="--build --env --with --extra --dep-group --same --sweep --rounds --warmup --save --set --var --only --label --key --fail-on-regression --allow-undecided --max-loss"
        words+=" --priority --upload --group --cancel-in-progress --matrix --explain" ;;
      explain) words="--before --after --config --benchmark --priority" ;;
      bisect) words="--packages --commits --answers --test --threshold --set --var --only --label --key --priority --upload --group" ;;
      report) words="--output --metric" ;;
      metrics) words="--output" ;;
      read) words="--all" ;;
      dashboard) words="--listen --allow-host --no-token --history" ;;
      upload) words="--to --dry-run" ;;
      wait) words="--fail-on-regression --allow-undecided" ;;
      import) words="--sweep --config --job --unit --better --label --key --github-run --attempt --repo --artifacts-url" ;;
      cancel) words="--force" ;;
      compare) words="--along --baseline --metric --min-effect --markdown --all --fail-on-regression --allow-undecided --max-loss --write-bisection" ;;
      history) words="--limit --user --branch --all --config --benchmark --metric --min-effect --history --kind" ;;
      export) words="--csv --since --user --bundle --history" ;;
      alerts) words="--all --user --history" ;;
      ack) words="--note --history" ;;
      score)
        words="--method --reference --models --score_version --benchmark_data_file --benchmark_data_dir --relative"
        words+=" --output-norm-only --output-json --report-json --suite --flow --git-sha --workflow-run-id"
        words+=" --workflow-run-url --runner-name --output-v3"
        ;;
      list) words="--limit --all" ;;
      logs) words="--follow --config --job" ;;
      results) words="--csv --v3 --all --all-attempts" ;;
      gc) words="--older-than --keep-last --measurements --cache --dry-run" ;;
    esac
    words+=" --json --socket --on --help"
  else
    case $command in
      "") words="ab init check run submit wait cancel retry pause resume status list logs results read"
        words+=" import upload compare bisect explain score history export alerts ack report dashboard metrics monitor host doctor env gc backup" ;;
      env) words="list shell" ;;
      wait | cancel | retry | status | logs | results | upload | compare | explain | score | report | monitor | host | "env shell") words=last ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _sweepctl sweepctl
