@echo off
rem This file is in UTF-8, which the console must be told before it reads any Chinese.
chcp 65001 >nul
title latentia
if not exist "%~dp0latentia.cmd" goto zipped
echo 正在启动 latentia，首次启动可能需要一分钟。
call "%~dp0latentia.cmd" app --lang zh
if errorlevel 1 pause
exit /b

:zipped
echo 请先解压整个压缩包：右键单击它，选择“全部解压缩”。
pause
exit /b 1
