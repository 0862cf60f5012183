# Completion for PowerShell. The program works out the words, from its table of commands.

Register-ArgumentCompleter -Native -CommandName sonde, sonde.exe -ScriptBlock {
    param($partial, $command, $cursor)

    # Words are taken as text, so completing runs nothing that was typed.
    $program, $words = $command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } |
        ForEach-Object { if ($_.StringConstantType) { $_.Value } else { $_.Extent.Text } }
    # Before version 7.3, PowerShell drops an empty argument unless it is written as two quotes.
    $keepsEmpty = $PSNativeCommandArgumentPassing -in 'Standard', 'Windows'
    $typed = if ($partial -or $keepsEmpty) { "$partial" } else { '""' }

    $encoding = [Console]::OutputEncoding
    try {
        [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
        $addition, $offers = & $program --complete $typed @($words) 2>$null
    } finally {
        [Console]::OutputEncoding = $encoding
    }

    $results = @(foreach ($offer in $offers) {
        $word, $description = $offer -split "`t", 2
        $tip = if ($description) { $description } else { $word }
        [Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', $tip)
    })
    $completers = [Management.Automation.CompletionCompleters]
    if ($addition -eq 'files') { $results += $completers::CompleteFilename($partial) }
    if ($addition -eq 'programs') { $results += $completers::CompleteCommand($partial) }
    # Given nothing at all, PowerShell would offer files.
    if ($results) { $results } else { '' }
}
