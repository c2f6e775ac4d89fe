@echo off
rem A double-click opens the page. In a terminal this is the latentia command.
setlocal
if not exist "%~dp0python\python.exe" goto zipped

rem No other Python on this computer may lend its packages.
set "PYTHONHOME="
set "PYTHONPATH="
set "PYTHONNOUSERSITE=1"
set "PYTHONSAFEPATH=1"
if "%~1"=="" goto page
"%~dp0python\python.exe" -m latentia %*
exit /b %errorlevel%

:page
title latentia
echo Starting latentia. The first time can take a minute.
"%~dp0python\python.exe" -m latentia app
if errorlevel 1 pause
exit /b

:zipped
echo Unzip the whole file first: right-click it and choose Extract All.
pause
exit /b 1
