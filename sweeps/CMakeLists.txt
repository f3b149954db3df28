add_library(sweepd_spec STATIC
  plan/group.cpp plan/plan.cpp spec/answer_rules.cpp spec/bisect_spec.cpp spec/ci.cpp spec/commit.hpp spec/compile_caches.cpp spec/harnesses.cpp spec/lasting_files.cpp spec/driver_path.cpp
  spec/explain_spec.hpp spec/extraction.cpp spec/goals.cpp spec/image.cpp spec/limits.hpp spec/service.hpp spec/machine.cpp
  spec/series_rules.cpp spec/recipe.cpp spec/slurm_spec.cpp spec/spec.cpp
  spec/derived_runs.cpp spec/job_spec.cpp spec/origin.cpp spec/purpose.cpp spec/series_key.hpp spec/stored_spec.cpp
  spec/sweep_spec.cpp spec/states.hpp spec/sweep_identity.cpp)
target_link_libraries(sweepd_spec PUBLIC sweepd_base)

add_library(sweepd_sweeps STATIC
  read/analysis_sections.cpp read/bisect_file.cpp read/conda_file.cpp read/config_entries.cpp
  read/config_folder.cpp read/fields.cpp read/goal_sections.cpp read/host_file.cpp read/image_keys.cpp read/job_section.cpp read/machine_section.cpp read/matrix.cpp
  read/overrides.cpp read/requirements_file.cpp
  read/selection.cpp read/slurm_section.cpp read/sweep_file.cpp read/sweep_reader.cpp read/upload_sections.cpp read/yaml.cpp
  plan/bisect/commit_search.cpp plan/bisect/evidence.hpp plan/bisect/line_search.cpp
  plan/bisect/noise_model.cpp plan/bisect/package_search.cpp plan/bisect/pair_trial.cpp
  plan/bisect/step_posterior.cpp plan/bisect/test_track.cpp)
target_link_libraries(sweepd_sweeps PUBLIC sweepd_spec PRIVATE sweepd_pattern PkgConfig::yaml)
