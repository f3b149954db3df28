# shellcheck shell=bash disable=SC2154,SC2016
# Runs a job under a profiler. The daemon sets sweepd_job, sweepd_profiler, sweepd_uses_gpu and sweepd_tools above this text.

[[ -z ${SWEEP_WARMUP-} ]] || exec /bin/bash --norc -c "set -eo pipefail; $sweepd_job" bash

folder=$SWEEP_OUTPUT/profiler
# A filter on Google Benchmark's command line would win over the one that names this benchmark alone.
# Its flag for colour takes any text, so the rest of the word can stay as it is quoted.
[[ -z ${BENCHMARK_FILTER-} ]] || sweepd_job=${sweepd_job//--benchmark_filter=/--benchmark_color=}
export SWEEPD_PROFILED=1
# Not every profiler passes its command's status on, so the command leaves it in a file.
export SWEEPD_JOB="set -eo pipefail; $sweepd_job" SWEEPD_JOB_STATUS=$TMPDIR/job-status
launch=(/bin/bash --norc -c '(eval "$SWEEPD_JOB"); echo $? >"$SWEEPD_JOB_STATUS"' bash)

has() { command -v "$1" >/dev/null; }

give_up() {
  echo "$*" | tee "$SWEEP_OUTPUT/.profiler-problem" >&2
  exit 1
}

# Puts py-spy on PATH, from the user's own index if it is not there yet.
find_py_spy() {
  local home=$sweepd_tools/py-spy draft name python
  has py-spy && return
  mkdir -p "$sweepd_tools" 2>/dev/null || home=$TMPDIR/py-spy
  if [[ ! -x $home/bin/py-spy ]]; then
    echo "sweepd: fetching py-spy"
    draft=$(mktemp -d "$home.XXXXXX")
    (
      for name in "${!SWEEPD_FETCH_@}"; do export "${name#SWEEPD_FETCH_}=${!name}"; done
      while read -r python; do
        "$python" -m pip --version &>/dev/null || continue
        PIP_REQUIRE_VIRTUALENV=0 "$python" -m pip install -q --no-input --retries 1 --only-binary :all: --target "$draft" py-spy
        exit
      done < <(type -aP python3)
      uv pip install -q --only-binary :all: --target "$draft" py-spy
    ) >&2 && mv -T "$draft" "$home" 2>/dev/null
    rm -rf "$draft"
  fi
  PATH=$PATH:$home/bin
  has py-spy
}

# cargo starts each program through this. criterion then loops on the one benchmark, and analyses nothing.
keep_criterion_to_benchmark() {
  [[ -n ${BENCHMARK_FILTER-} ]] && has rustc || return 0
  local host
  host=$(rustc -vV 2>/dev/null | sed -n 's/^host: //p' | tr 'a-z.-' 'A-Z__') || return 0
  cat >"$TMPDIR/runner" <<'END'
#!/bin/sh
case " $* " in *" --bench "*) grep -q profile-time "$1" || exec "$@" ;; *) exec "$@" ;; esac
touch "$SWEEP_OUTPUT/.own-process"
exec "$1" --bench --noplot --profile-time 3 "$BENCHMARK_FILTER"
END
  chmod +x "$TMPDIR/runner"
  export "CARGO_TARGET_${host}_RUNNER=$TMPDIR/runner"
}

# The job's text, and the scripts that it names, are all there is to go by.
uses_python() {
  local word words marks='\b(python[0-9.]*|pytest|asv|tox|torchrun)\b|\.py\b'
  ! grep -qE "$marks" <<<"$sweepd_job" || return 0
  read -rd '' -a words <<<"${sweepd_job//[\"\';]/ }" || true
  [[ " ${words[*]} " != *" make "* ]] || ! grep -sqE "$marks" Makefile || return 0
  for word in "${words[@]}"; do
    word=${word/#\$SWEEP_DIR/$SWEEP_DIR}
    [[ -f $word ]] || word=$(type -P -- "$word") || continue
    [[ $(head -c 2 -- "$word" | tr -d '\0') == '#!' || $word == *.sh ]] && grep -IqE "$marks" -- "$word" && return 0
  done
  return 1
}

choose_profiler() {
  local missing=""
  if $sweepd_uses_gpu; then
    has nsys && sweepd_profiler=nsys && return
    missing="the job has a GPU, but nsys is not on PATH, so only the host's side was profiled. "
  fi
  sweepd_profiler=perf
  if uses_python; then
    if find_py_spy || ! has perf; then sweepd_profiler=py-spy; else
      missing+="py-spy is not on PATH and could not be fetched, so Python's own functions have no names; 'pip install py-spy' gets it. "
    fi
  fi
  echo "${missing}'profile: auto' chose $sweepd_profiler" >"$SWEEP_OUTPUT/.profiler-note"
}

record_with_py_spy() {
  find_py_spy || give_up "py-spy is not on PATH, and could not be fetched; install it with 'pip install py-spy', or set the job's 'profile'"
  # py-spy gives up unless it finds a Python at once, so it is attached to one that then starts the job.
  local host='import os, subprocess, sys, threading
spy = sys.argv[1:sys.argv.index("--")]
child = os.fork()
if child: os.execvp(spy[0], spy + ["--pid", str(child)])
threading.Event().wait(0.5)
subprocess.call(sys.argv[len(spy) + 2:])
os._exit(0)'
  # --idle, because a wait can be the regression. Waits for other threads and processes are dropped: those are sampled too.
  SWEEPD_HOST=$host "$(type -P python3 || type -P python)" -c "exec(__import__('os').environ.pop('SWEEPD_HOST'))" py-spy record --format raw --rate 100 --native --idle --subprocesses \
    --output "$TMPDIR/stacks" -- "${launch[@]}" || true
  grep -svE '\((concurrent/futures/[a-z_]+|multiprocessing/[a-z_]+|threading|queue|selectors|subprocess)\.py:[0-9]+\)(;[^;]*\([^;:]*\))* [0-9]+$' \
    "$TMPDIR/stacks" >"$folder/stacks.100hz.folded" || [[ $(cat "$SWEEPD_JOB_STATUS" 2>/dev/null) == [1-9]* ]] ||
    give_up "py-spy took no sample; it needs a job that runs Python, and leave to trace it: kernel.yama.ptrace_scope at most 1, and in a container CAP_SYS_PTRACE. For other code, set 'profile: perf'"
}

record_with_perf() {
  has perf || give_up "perf is not on PATH; install linux-perf (Debian), linux-tools-generic (Ubuntu) or perf (Red Hat), or set the job's 'profile'"
  local record=(perf record --quiet --no-buildid-cache --event cpu-clock --freq 999 -g --output "$TMPDIR/perf.data" --)
  "${record[@]}" true 2>"$TMPDIR/refusal" ||
    give_up "perf cannot record here; it needs 'sysctl kernel.perf_event_paranoid=2' or lower, and in a container CAP_PERFMON. $(head -n 2 "$TMPDIR/refusal")"
  keep_criterion_to_benchmark
  "${record[@]}" "${launch[@]}" || true
  # A sample is a line with the command's name, and then its frames from the leaf up.
  perf script --input "$TMPDIR/perf.data" --fields comm,ip,sym | awk '
    function close_sample() { if (command != "") counts[command stack]++; command = stack = "" }
    /^\t/ { sub(/^[ \t]*[0-9a-f]+ /, ""); gsub(/;/, ":"); stack = ";" $0 stack; next }
    { close_sample(); gsub(/^ +| +$|[;#]/, ""); command = $0 }
    END { close_sample(); for (stack in counts) print stack, counts[stack] }' >"$folder/stacks.999hz.folded"
}

record_with_nsys() {
  has nsys || give_up "nsys is not on PATH; install Nsight Systems, which comes with the CUDA toolkit, or set the job's 'profile'"
  chmod go= "$folder" # Its files hold the job's environment.
  SWEEPD_JOB="umask $(umask); $SWEEPD_JOB" # nsys would give the job a mask of 0.
  # Unless it is told, it misses a fork without an exec, which is how vLLM starts its engine, and waits for orphans.
  nsys profile --trace=cuda,nvtx --cuda-graph-trace=node --sample=none --trace-fork-before-exec=true --wait=primary \
    -o "$folder/profile" "${launch[@]}" || true
  [[ $(cat "$SWEEPD_JOB_STATUS" 2>/dev/null) == [1-9]* ]] ||
    nsys export --quiet=true --type sqlite -o "$folder/profile.sqlite" "$folder/profile.nsys-rep" ||
    give_up "nsys recorded nothing; 'nsys status --environment' says what it lacks on this host"
}

[[ $sweepd_profiler != auto ]] || choose_profiler
[[ $sweepd_profiler == files ]] || mkdir "$folder"
case $sweepd_profiler in
  py-spy) record_with_py_spy ;;
  perf) record_with_perf ;;
  nsys) record_with_nsys ;;
  files) SWEEP_PROFILE=1 "${launch[@]}" ;;
esac
[[ -s $SWEEPD_JOB_STATUS ]] || give_up "$sweepd_profiler ended before the job did; the task's log has what it said"
exit "$(<"$SWEEPD_JOB_STATUS")"
