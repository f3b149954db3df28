#include "envmgr/image/image_store.hpp"

#include <thread>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "embedded/stocktaking.bash.hpp"
#include "envmgr/cache/fingerprint.hpp"
#include "envmgr/image/apptainer.hpp"
#include "envmgr/installer_output.hpp"
#include "envmgr/remembered.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {
namespace {

std::string image_key(const Workshop& workshop, const Lock& lock) {
  return workshop.cache.key_for({"image", lock.image_digest});
}

std::string registry_setting(const Workshop& workshop, const std::string& name) {
  return value_or(workshop.request.variables, name, value_or(workshop.request.installer_settings, name));
}

bool allows_http(const Workshop& workshop, const RegistryImage& image) {
  const std::string flag =
      registry_setting(workshop, "APPTAINER_NOHTTPS") + registry_setting(workshop, "APPTAINER_NO_HTTPS");
  return image.is_on_loopback() || !is_one_of(lowercase(flag), {"", "0", "false"});
}

/// From the config, from Apptainer's variables, or from what `apptainer registry login` or `docker login`
/// saved.
std::string login_for(Workshop& workshop, const RegistryImage& image) {
  const auto named = registry_image(workshop.reveal(workshop.request.config.image));
  if (named && !named->login.empty()) return named->login;
  if (const std::string user = registry_setting(workshop, "APPTAINER_DOCKER_USERNAME"); !user.empty())
    return user + ":" + registry_setting(workshop, "APPTAINER_DOCKER_PASSWORD");
  for (const char* file : {".apptainer/docker-config.json", ".docker/config.json"}) {
    const Json saved = read_json_file(Path(registry_setting(workshop, "HOME")) / file).value_or(Json());
    for (const auto& [server, entry] : member(saved, "auths").items()) {
      const std::string host =
          replace_all(replace_all(server, "https://", ""), "index.docker.io", "docker.io");
      if (host.substr(0, host.find('/')) == image.registry) return from_base64(text_member(entry, "auth"));
    }
  }
  return "";
}

Variables network_for(const Workshop& workshop, const RegistryImage& image) {
  Variables network = tool_variables(workshop.request);
  std::erase_if(network, [&](const auto& entry) {
    return !entry.first.starts_with("SSL_CERT_") &&
           (image.is_on_loopback() || !lowercase(entry.first).ends_with("_proxy"));
  });
  return network;
}

std::string ask_for_digest(Workshop& workshop, const RegistryImage& image) {
  const DigestQuery query{formatted("docker://{}/{}:{}", image.registry, image.repository, image.tag),
                          login_for(workshop, image), allows_http(workshop, image),
                          network_for(workshop, image)};
  const Command asking{.argv = {own_program("sweepd-transfer"), DigestQuery::kName},
                       .input = dump_json(query),
                       .capture = true};
  for (int tries = 1;; ++tries) {
    const CommandResult result = run_command(asking);
    const auto reply =
        result.ok() ? parse_json(result.out).get<DigestReply>() : DigestReply{.problem = result.messages};
    if (!reply.digest.empty()) return reply.digest;
    if (!reply.may_pass || tries == 3) fail(Fault::kFailure, "{}: {}", query.image, reply.problem);
    std::this_thread::sleep_for(Seconds(tries));
  }
}

void unpack_image(Workshop& workshop, const Lock& lock, const ImageEntry& entry) {
  Command command{.argv = {entry.apptainer, "build", "--sandbox", "--fix-perms", "--force"},
                  .variables = apptainer_variables(entry.apptainer, workshop.installer_variables()),
                  .echo = true};
  command.variables["APPTAINER_CACHEDIR"] = workshop.scratch() / "apptainer";
  if (const auto image = registry_image(lock.image)) {
    // Tonight's image shares most of its layers with last night's.
    command.variables["APPTAINER_CACHEDIR"] = workshop.cache.downloads("apptainer");
    overlay(command.variables, network_for(workshop, *image));
    if (allows_http(workshop, *image)) command.argv.emplace_back("--no-https");
    if (const std::string login = login_for(workshop, *image); contains(login, ":")) {
      command.variables["APPTAINER_DOCKER_USERNAME"] = login.substr(0, login.find(':'));
      command.variables["APPTAINER_DOCKER_PASSWORD"] = login.substr(login.find(':') + 1);
    }
  }
  append(command.argv, {entry.root, lock.image});
  workshop.say("unpacking " + lock.image);
  for (int tries = 1;; ++tries) {
    const CommandResult result = run_command(command);
    if (result.ok()) return;
    const Trouble trouble = classify_trouble(result.messages);
    if (trouble == Trouble::kNetwork && tries < 3) continue;
    fail(trouble == Trouble::kNoSpace ? Fault::kNoSpace : Fault::kFailure, "Apptainer cannot unpack {}: {}",
         lock.image, apptainer_reason(workshop.masked(result.messages)));
  }
}

}  // namespace

Lock resolve_image(Workshop& workshop) {
  std::ignore = find_apptainer(workshop);
  const std::string& name = workshop.request.config.image;
  const auto image = registry_image(name);
  if (!image) {
    const Path file = image_file(name);
    if (!std::filesystem::is_regular_file(file))
      fail(Fault::kFailure, "there is no image file {}; a relative path starts at the sweep", file.string());
    const std::string hash = fingerprint(workshop.cache, file);
    return {.local_files = {{file, hash}}, .image = name, .image_digest = "sha256:" + hash};
  }
  const auto lock_at = [&](const std::string& digest) {
    return Lock{.image = formatted("docker://{}/{}@{}", image->registry, image->repository, digest),
                .image_digest = digest};
  };
  if (!image->digest.empty()) return lock_at(image->digest);
  return remembered(workshop, {"image", image->registry, image->repository, image->tag}, false,
                    [&] { return lock_at(ask_for_digest(workshop, *image)); });
}

ImageEntry bare_entry(const Workshop& workshop, const Lock& lock) {
  Strings withheld{"PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "VIRTUAL_ENV", "CONDA_PREFIX",
                   "LANG", "LANGUAGE",   "LC_ALL",          "LC_CTYPE",   "SSL_CERT_DIR"};
  std::erase_if(withheld,
                [&](const std::string& name) { return workshop.request.recipe.vars.contains(name); });
  return {find_apptainer(workshop), workshop.cache.prefix(image_key(workshop, lock)), {}, withheld};
}

CacheItem ensure_image(Workshop& workshop, const Lock& lock) {
  const Cache& cache = workshop.cache;
  CacheItem item{.kind = ItemKind::kBase, .key = image_key(workshop, lock), .description = lock.image};
  const Fd turn = cache.lock(item.key, LockMode::kExclusive);
  if (const auto found = cache.find(item.key)) {
    cache.touch(item.key);
    return *found;
  }
  const ImageEntry entry = bare_entry(workshop, lock);
  cache.remove(item.key);
  make_directories(cache.folder(item.key));
  workshop.cache_grew = true;
  try {
    unpack_image(workshop, lock, entry);
    item.facts = facts_in(workshop, entry, "", {});
  } catch (const Error&) {
    cache.remove(item.key);
    throw;
  }
  const Survey survey = survey_tree(cache.folder(item.key));
  item.bytes = survey.own_bytes + survey.shared_bytes;
  cache.seal(item, survey.manifest);
  return item;
}

EnvFacts facts_in(Workshop& workshop, const ImageEntry& entry, const std::string& prelude,
                  const Variables& variables) {
  Command command{.variables = workshop.request.variables, .capture = true};
  overlay(command.variables, variables);
  command.argv =
      bash_command(prelude, std::string(kStocktakingBash), command.variables, workshop.request.secrets);
  const CommandResult result = run_command(in_image(workshop, entry, command));
  if (!result.ok()) {
    const std::string trouble =
        try_apptainer(entry.apptainer, workshop.request.variables, workshop.scratch() / "trial");
    if (!trouble.empty())
      fail(Fault::kFailure, "Apptainer does not work for this user ({}); see 'sweepctl doctor'", trouble);
    if (!std::filesystem::is_symlink(entry.root / "bin/bash") && !is_present(entry.root / "bin/bash"))
      fail(Fault::kFailure, "the image has no /bin/bash, which runs its jobs and hooks; add bash to it");
    fail(Fault::kFailure, "bash does not run in the image: {}",
         apptainer_reason(workshop.masked(result.messages)));
  }
  EnvFacts facts;
  for (const std::string& line : split(result.out, '\n')) {
    const Strings fields = split(line, '\t');
    if (fields.size() != 3) continue;
    if (fields[0] == "interpreter") {
      facts.python = fields[1];
      facts.python_version = fields[2];
    }
    // The first on Python's path is the one that is imported.
    if (fields[0] == "python") facts.packages.emplace(parse_requirement(fields[1]).name, fields[2]);
    if (is_one_of(fields[0], {"deb", "rpm"})) facts.packages.emplace(fields[0] + ":" + fields[1], fields[2]);
  }
  return facts;
}

}  // namespace sweepd
