# The daemon needs these value types and nothing else of this module.
add_library(sweepd_environment STATIC cache_window.cpp environment.cpp)
target_link_libraries(sweepd_environment PUBLIC sweepd_spec)

sweepd_embed(${CMAKE_CURRENT_SOURCE_DIR}/own_code/sitecustomize.py kSitecustomizePy)
sweepd_embed(${CMAKE_CURRENT_SOURCE_DIR}/own_code/guarded_python.py kGuardedPythonPy)
sweepd_embed(${CMAKE_CURRENT_SOURCE_DIR}/own_code/sweepd_asv.py kSweepdAsvPy)
sweepd_embed(${CMAKE_CURRENT_SOURCE_DIR}/own_code/sweepd_pytest.py kSweepdPytestPy)
sweepd_embed(${CMAKE_CURRENT_SOURCE_DIR}/own_code/sweepd_tox.py kSweepdToxPy)
sweepd_embed(${CMAKE_CURRENT_SOURCE_DIR}/image/stocktaking.bash kStocktakingBash)

add_library(sweepd_envmgr STATIC
  backend.cpp base_environment.cpp build_commands.cpp builder.cpp compiler_cache.cpp installer_output.cpp
  logins.cpp remembered.cpp resolver.cpp workshop.cpp
  cache/cache.cpp cache/eviction.cpp cache/fingerprint.cpp cache/handover.cpp cache/inspection.cpp cache/manifest.cpp
  conda/conda.cpp conda/conda_backend.cpp
  git/git.cpp git/git_command.cpp git/history.cpp git/mirror.cpp git/snapshot.cpp git/working_tree.cpp
  image/apptainer.cpp image/image_backend.cpp image/image_packages.cpp image/image_store.cpp
  own_code/own_code.cpp own_code/python_guard.cpp
  project/pip_project.cpp project/pixi_project.cpp project/project.cpp project/project_files.cpp project/uv_project.cpp
  venv/build_inputs.cpp venv/bytecode.cpp venv/distributions.cpp venv/in_place.cpp venv/installers.hpp
  venv/interpreter.cpp venv/package_store.cpp venv/pins.cpp venv/pip.cpp venv/pip_input.cpp venv/pip_packages.cpp
  venv/pip_settings.cpp venv/recent_pip.cpp venv/requirement.cpp venv/uv.cpp venv/venv_backend.cpp)
target_link_libraries(sweepd_envmgr PUBLIC sweepd_environment PRIVATE tomlplusplus::tomlplusplus)
