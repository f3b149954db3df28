#include "base/error_line.hpp"
#include "base/text.hpp"
#include "daemon/ab/callers_python.hpp"
#include "daemon/ab/job_script.hpp"
#include "daemon/ab/shell_variables.hpp"
#include "envmgr/own_code/own_code.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

namespace {

/// The caller's tree is /home/me/proj, in which git ignores data/.
WaysIn ways_into_project() {
  const auto place_of = [](const Path& path, bool /*is_program*/) -> std::optional<OwnPlace> {
    const std::optional<Path> below = path_below("/home/me/proj", path);
    if (!below) return std::nullopt;
    return OwnPlace{*below, below->string().starts_with("data")};
  };
  return {{{"/home/me/proj", "/home/me/proj"}, {"~/proj", "/home/me/proj"}}, place_of};
}

std::string ab_command_line(const Strings& command) {
  return last_line(ab_job_script(command, "", ways_into_project()));
}

}  // namespace

TEST(AbScript, APathIntoTheCallersTreeLeadsToEachSidesOwn) {
  EXPECT_EQ(ab_command_line({"python", "/home/me/proj/b.py"}), R"('python' "$SWEEP_SOURCE"'/b.py')");
  EXPECT_EQ(ab_command_line({"cc", "-I/home/me/proj/inc"}), R"('cc' '-I'"$SWEEP_SOURCE"'/inc')");
  EXPECT_EQ(ab_build_script("make -C ~/proj", ways_into_project()), R"(make -C "$SWEEP_SOURCE")");
}

TEST(AbScript, APathThatOnlyLooksLikeItStays) {
  EXPECT_EQ(ab_command_line({"cat", "/home/me/project/x"}), "'cat' '/home/me/project/x'");
  EXPECT_EQ(ab_command_line({"cat", "/mnt/home/me/proj/x"}), "'cat' '/mnt/home/me/proj/x'");
}

TEST(AbScript, AScriptKeepsItsQuotesAroundAPath) {
  EXPECT_EQ(ab_command_line({R"(cat "/home/me/proj/a")"}), R"(cat "${SWEEP_SOURCE}/a")");
  EXPECT_EQ(ab_command_line({"cat '/home/me/proj/a'"}), R"(cat ''"$SWEEP_SOURCE"'/a')");
}

TEST(AbScript, WordsStayWords) {
  EXPECT_EQ(ab_command_line({"echo", "$(id); a b", ""}), "'echo' '$(id); a b' ''");
  EXPECT_TRUE(ab_command_line({"N=3", "./bench"}).starts_with("env "));
  EXPECT_TRUE(ab_job_script({"true"}, "my dir", ways_into_project()).starts_with("cd -- 'my dir'\n"));
}

TEST(AbScript, AnIgnoredFileIsTheCallersUnlessTheBuildMadeIt) {
  const std::string script = ab_job_script({"cat", "/home/me/proj/data/x"}, "", ways_into_project());
  EXPECT_THAT(script, HasSubstr(R"([ -e "$sweepd_path1" ] || sweepd_path1='/home/me/proj/data/x')"));
  EXPECT_EQ(last_line(script), R"('cat' "$sweepd_path1")");
}

TEST(AbScript, TheGuardOfImportsStaysFirstInPythonPath) {
  EXPECT_EQ(ab_command_line({"PYTHONPATH=src python b.py"}), R"(PYTHONPATH="$SWEEPD_GUARD":src python b.py)");
}

TEST(AbShell, SettingsPassAndCredentialsDoNot) {
  const Variables settings{{"BACKEND", "fast"},
                           {"INPUT_SIZE", "9"},
                           {"MAX_TOKEN", "4096"},
                           {"OMP_NUM_THREADS", "4"},
                           {"LLVM_BUILD_DIR", "/opt/llvm"}};
  Variables caller{{"GITHUB_TOKEN", "made-up"},
                   {"PGPASSWORD", "1234"},
                   {"MYSQL_PWD", "x"},
                   {"GH_PAT", "x"},
                   {"SSHPASS", "x"},
                   {"NGROK_AUTHTOKEN", "x"},
                   {"CI_JOB_JWT", "x"},
                   {"SLACK_WEBHOOK_URL", "https://chat.invalid/x"},
                   {"DATABASE_URL", "postgres://me:made-up-password@db/x"},
                   {"SSH_AUTH_SOCK", "/tmp/agent"},
                   {"GITHUB_ENV", "/tmp/env"},
                   {"SWEEP_OUTPUT", "/tmp/out"},
                   {"VIRTUAL_ENV", "/tmp/venv"},
                   {"TRITON_CACHE_DIR", "/tmp/triton"},
                   {"GIT_DIR", ".git"}};
  overlay(caller, settings);
  Strings warnings;
  EXPECT_EQ(shell_for_sides(caller, CommandFiles({}, {}), ways_into_project(), warnings), settings);
  EXPECT_EQ(warnings, Strings());
}

TEST(AbShell, EachSideHasItsOwnCodeAndBuildFolder) {
  Strings warnings;
  Variables shell = shell_for_sides({{"CFLAGS", "-O2 -I/home/me/proj/inc"},
                                     {"CARGO_TARGET_DIR", "/scratch/target"},
                                     {"BUILD_DIR", "out"},
                                     {"CORPUS", "/home/me/proj/data/x"}},
                                    CommandFiles({}, {}), ways_into_project(), warnings);
  for (auto& [name, value] : shell) value = replace_all(value, kOwnCheckout, "OWN");
  EXPECT_EQ(shell, (Variables{{"CFLAGS", "-O2 -IOWN/inc"},
                              {"CARGO_TARGET_DIR", "OWN/target"},
                              {"BUILD_DIR", "out"},
                              {"CORPUS", "/home/me/proj/data/x"}}));
  EXPECT_THAT(join(warnings, ""), HasSubstr("CORPUS leads to files"));
}

TEST(AbCommand, ItsFilesStartAtTheTopAndStayWithinIt) {
  const CallersPlace place{"/home/me/proj", "sub"};
  const Strings paths =
      CommandFiles({"N=x pytest -q ../t/test_a.py::test_b[x=1] ../../out.py; python -m pkg.run"}, place)
          .paths;
  EXPECT_TRUE(is_listed(paths, "t/test_a.py"));
  EXPECT_TRUE(is_listed(paths, "sub/pkg/run.py"));
  EXPECT_THAT(join(paths, " "), Not(HasSubstr("out.py")));
  EXPECT_THAT(join(paths, " "), Not(HasSubstr("N=x")));
}

TEST(AbCommand, ItsHarnessIsKnownHoweverItIsStarted) {
  const auto packages = [](const Strings& command) {
    return join(harness_packages(CommandFiles(command, {"/home/me/proj"}), "/home/me/proj"), " ");
  };
  EXPECT_EQ(packages({"python", "-m", "pytest"}), "pytest pytest-benchmark");
  EXPECT_EQ(packages({"cd bench&&pytest --codspeed -n0 --no-cov"}),
            "pytest pytest-codspeed pytest-cov pytest-xdist");
  EXPECT_EQ(packages({"asv", "run"}), "asv");
  EXPECT_EQ(packages({"python", "pytest_like.py"}), "");
}

TEST(ErrorLine, ATrailingSummaryGivesWayToTheError) {
  EXPECT_EQ(error_line("a.c:1:2: error: no such thing\nmake: *** [Makefile:2: a] Error 1\n"),
            "a.c:1:2: error: no such thing");
  EXPECT_EQ(error_line("E   KeyError: 'x'\nFAILED t.py::test_a\n===== 1 failed in 0.10s =====\n"),
            "KeyError: 'x'");
  EXPECT_EQ(error_line("thread 'main' panicked at src/a.rs:1:1:\nno data\nerror: bench failed, to rerun pass "
                       "`--bench a`\n"),
            "thread 'main' panicked at src/a.rs:1:1: no data");
  EXPECT_EQ(error_line("ValueError: real cause\ncleanup done\n"), "ValueError: real cause");
  EXPECT_EQ(error_line("warning: error: x\nout of disk\n"), "out of disk");
}

}  // namespace sweepd
